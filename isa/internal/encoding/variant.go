package encoding

// Variant says whether a vector instruction has a word of lane controls, which
// it announces by a special value in place of its first source.
type Variant uint8

// The variants.
const (
	Plain Variant = iota
	SDWA
	DPP16
	DPP8
	NumVariants
)

// Values of a source field that announce an extra word.
const (
	SourceDPP8              = 233
	SourceDPP8FetchInactive = 234
	SourceSDWA              = 249
	SourceDPP16             = 250
	SourceLiteral64         = 254 // gfx1250: two words
	SourceLiteral           = 255
)

// VariantField returns the field that announces a variant. It is empty if the
// format has none in this generation.
func VariantField(generation int, f Format) Bits {
	switch {
	case f == VOP1 || f == VOP2 || f == VOPC:
		return Bits{0, 9}
	case (f == VOP3 || f == VOP3P) && generation >= 11:
		return Bits{32, 9}
	}
	return Bits{}
}

// Variant returns the variant of an instruction of this layout.
func (l *Layout) Variant(generation int, w *Words) Variant {
	switch source := w.Get(VariantField(generation, l.Format)); {
	case source == SourceDPP16:
		return DPP16
	case source == SourceSDWA && generation <= 10:
		return SDWA
	case (source == SourceDPP8 || source == SourceDPP8FetchInactive) && generation >= 10:
		return DPP8
	}
	return Plain
}
