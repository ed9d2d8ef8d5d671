package manifest

// SyntheticProduct stands where a real capture has the GPU's name, so that everything
// made from a synthetic capture says what it is.
const SyntheticProduct = "synthetic trace, no real GPU"
