"""What can be predicted. Each target has its folds, its metric, its calibration and its answers."""
