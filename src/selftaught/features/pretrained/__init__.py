"""A frozen pretrained model as one more feature block of an image or text front end."""

from selftaught.features.pretrained.front_end import PretrainedFrontEnd, with_encoder

__all__ = ["PretrainedFrontEnd", "with_encoder"]
