"""16,384 atoms and 32 non-zeros on DINOv2 patch embeddings, beside a top-k sparse autoencoder.

python benchmarks/sparse_coding_large.py SHARED FOLDER [embed] [ours] [autoencoder]

FOLDER keeps what one part leaves for the next. The peak memory of "ours" is right only if it runs alone.
"""

import argparse
import resource
import time
from pathlib import Path

import numpy as np
from PIL import Image

from selftaught import DictionaryLearner, sparse_encode

ATOMS, NON_ZEROS, THREADS = 16_384, 32, 2
PHOTOS, HELD_OUT_PHOTOS, PATCHES, HELD_OUT_ROWS = 512, 48, 256, 4096
OUR_ROWS, OUR_BATCH, TIME_GIVEN = 65_536, 8192, 5
BATCH, RATE, CHECKS = 1024, 3e-3, 3  # the rate did best among 1e-3, 3e-3 and 8e-3 on a smaller model


def embed(shared, folder):
    """The last layer's patches of Caltech-101 photos, centred and scaled to a mean squared norm of 1."""
    import torch
    from transformers import AutoImageProcessor, AutoModel

    name, rng = "facebook/dinov2-small", np.random.default_rng(0)
    processor, model = AutoImageProcessor.from_pretrained(name), AutoModel.from_pretrained(name)
    files = rng.permutation(sorted(Path(shared, "data/caltech101").rglob("*.jpg")))[
        : PHOTOS + HELD_OUT_PHOTOS
    ]
    rows = []
    with torch.inference_mode():
        for group in files.reshape(-1, 8):
            pixels = processor([Image.open(file).convert("RGB") for file in group], return_tensors="pt")
            rows.append(model(**pixels).last_hidden_state[:, 1:].flatten(0, 1).numpy())
    X, held_out = map(rng.permutation, np.split(np.concatenate(rows), [PHOTOS * PATCHES]))
    mean, scale = X.mean(axis=0), np.sqrt(X.var(axis=0).sum())
    np.save(folder / "rows.npy", (X - mean) / scale)
    np.save(folder / "held_out.npy", (held_out[:HELD_OUT_ROWS] - mean) / scale)


def unexplained(X, fit):
    return float(((X - fit) ** 2).sum() / (X**2).sum())


def pursued(X, atoms):
    codes = sparse_encode(
        X, atoms, algorithm="ols", n_nonzero_coefs=NON_ZEROS, sparse_output=True, n_jobs=THREADS
    )
    return unexplained(X, codes @ atoms)


def ours(_, folder):
    X, held_out = np.load(folder / "rows.npy")[:OUR_ROWS], np.load(folder / "held_out.npy")
    learner = DictionaryLearner(256, n_nonzero_coefs=NON_ZEROS, max_iter=1, random_state=0, n_jobs=THREADS)
    learner.fit(X[:512])  # compiles
    start = time.perf_counter()
    atoms = learner.set_params(n_components=ATOMS, batch_size=OUR_BATCH).fit(X).components_
    seconds, start = time.perf_counter() - start, time.perf_counter()
    error, per_row = pursued(held_out, atoms), (time.perf_counter() - start) / len(held_out)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(f"ours: {seconds:.1f} s, {peak:.2f} GB, error {error:.4f}, coding {1e6 * per_row:.0f} us a row")
    print(f"random rows as atoms: error {pursued(held_out, X[:ATOMS]):.4f}")
    np.save(folder / "seconds.npy", seconds)


def autoencoder(_, folder):
    """Tied start, unit atoms, Adam with a closing decay, and gradients for the chosen latents only."""
    import torch
    from torch.nn.functional import embedding_bag, normalize

    torch.set_num_threads(THREADS)
    torch.manual_seed(0)
    X, held_out = (torch.from_numpy(np.load(folder / f"{name}.npy")) for name in ("rows", "held_out"))
    decoder = normalize(torch.randn(ATOMS, X.shape[1]))
    encoder, bias, centre = 0.3 * decoder, torch.zeros(ATOMS), torch.zeros(X.shape[1])
    optimiser = torch.optim.Adam([decoder, encoder, bias, centre], fused=True)

    def forward(x):
        values, chosen = torch.addmm(bias, x - centre, encoder.T).topk(NON_ZEROS, sorted=False)
        values = values.relu()
        return chosen, values, embedding_bag(chosen, decoder, per_sample_weights=values, mode="sum") + centre

    def step(x, rate):
        chosen, values, fit = forward(x)
        residual = (fit - x) / len(x)
        slopes = torch.bmm(decoder[chosen], residual[:, :, None])[:, :, 0] * (values > 0)
        latents, order = chosen.flatten().sort()
        starts = torch.searchsorted(latents, torch.arange(ATOMS))

        def by_latent(rows, weights):
            return embedding_bag(
                order // NON_ZEROS, rows, starts, mode="sum", per_sample_weights=weights.flatten()[order]
            )

        decoder.grad, encoder.grad = by_latent(residual, values), by_latent(x - centre, slopes)
        decoder.grad.addcmul_(decoder, (decoder.grad * decoder).sum(1, keepdim=True), value=-1)
        bias.grad = torch.zeros(ATOMS).index_add_(0, chosen.flatten(), slopes.flatten())
        centre.grad = residual.sum(0) - bias.grad @ encoder
        optimiser.param_groups[0]["lr"] = rate
        optimiser.step()
        decoder.div_(decoder.norm(dim=1, keepdim=True))

    budget, spent, rows_seen, errors = TIME_GIVEN * float(np.load(folder / "seconds.npy")), 0.0, 0, []
    for check in range(1, CHECKS + 1):
        while spent < budget * check / CHECKS:
            start = time.perf_counter()
            step(X[torch.randint(len(X), (BATCH,))], RATE * min(1, 3 * (1 - spent / budget)))
            spent, rows_seen = spent + time.perf_counter() - start, rows_seen + BATCH
        start = time.perf_counter()
        chosen, _, fit = forward(held_out)
        per_row = (time.perf_counter() - start) / len(held_out)
        errors.append(unexplained(held_out, fit))
    print(f"autoencoder: {spent:.0f} s, {rows_seen:,} rows, errors {np.round(errors, 4)}")
    print(f"it uses {len(chosen.unique()):,} latents on the held-out rows, at {1e6 * per_row:.0f} us a row")
    print(f"its atoms with our pursuit: error {pursued(held_out.numpy(), decoder.numpy()):.4f}")


PARTS = {f.__name__: f for f in (embed, ours, autoencoder)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared")
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    arguments = parser.parse_args()
    arguments.folder.mkdir(exist_ok=True)
    for part in arguments.parts:
        PARTS[part](arguments.shared, arguments.folder)
