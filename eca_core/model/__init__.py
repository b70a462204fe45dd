"""What a fitted model needs in order to predict: the steps of its pipelines, and their ensemble."""
