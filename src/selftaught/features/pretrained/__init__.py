"""A frozen pretrained model as one more feature block of an image, text or audio front end."""

from selftaught.features.pretrained.front_end import PretrainedFrontEnd, with_encoder
from selftaught.features.pretrained.use import chosen_encoder, encoder_hint

__all__ = ["PretrainedFrontEnd", "chosen_encoder", "encoder_hint", "with_encoder"]
