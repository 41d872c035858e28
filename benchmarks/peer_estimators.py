"""Runs harmonic or morphZ on unconstrained draws, in their own environment. Prints one line of JSON for each file.

Arguments: the model's library, its data, the estimator, and the files of draws.
"""

import ctypes
import json
import sys
import time

if __name__ == "__main__":
    # The library brings the C++ runtime that it was built with, so it is loaded before anything else.
    ctypes.CDLL(sys.argv[1])
    import bridgestan
    import numpy as np

    model = bridgestan.StanModel(sys.argv[1], sys.argv[2], warn=False)

    def log_density(point: np.ndarray) -> float:
        try:
            return model.log_density(np.ascontiguousarray(point, dtype=float), propto=False)
        except RuntimeError:
            return -np.inf

    def by_harmonic(draws: np.ndarray, log_p: np.ndarray) -> float:
        import harmonic

        chains = harmonic.Chains(draws.shape[2])
        chains.add_chains_3d(draws, log_p)
        training, rest = harmonic.utils.split_data(chains, training_proportion=0.5)
        flow = harmonic.model.RQSplineModel(draws.shape[2], n_layers=4, standardize=True, temperature=0.8)
        flow.fit(training.samples, epochs=20)
        evidence = harmonic.Evidence(rest.nchains, flow)
        evidence.add_chains(rest)
        return -float(evidence.ln_evidence_inv)

    def by_morphz(draws: np.ndarray, log_p: np.ndarray) -> float:
        import morphZ

        rows = draws.reshape(log_p.size, -1)
        found = morphZ.evidence(rows, log_density, log_p.ravel(), n_resamples=5000, tol=1e-6)
        return float(found[0][0])

    for file in sys.argv[4:]:
        draws = np.fromfile(file).reshape(4, -1, model.param_unc_num())
        log_p, start = np.array([[log_density(point) for point in chain] for chain in draws]), time.process_time()
        log_ml = {"harmonic": by_harmonic, "morphZ": by_morphz}[sys.argv[3]](draws, log_p)
        print(f"\n{json.dumps({'log_ml': log_ml, 'seconds': time.process_time() - start})}", flush=True)
