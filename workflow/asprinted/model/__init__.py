"""What every estimator shares: the specification, sample, design matrix, QR and scores."""
