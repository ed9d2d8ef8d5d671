package analysis

// SetSampledInstructions lets a test reach the limit with a short trace.
func SetSampledInstructions(n float64) (restore func()) {
	was := sampledInstructions
	sampledInstructions = n
	return func() { sampledInstructions = was }
}
