package record

import "cmp"

// A Place is a wave slot within a shader engine. On Radeon GPUs CU is the
// workgroup processor.
type Place struct {
	SA, CU, SIMD, Slot uint8
}

// The most that a [Place] can name. Trace formats have no room for more.
const (
	MaxArrays       = 2
	MaxCUsPerArray  = 16
	MaxSIMDsPerCU   = 4
	MaxSlotsPerSIMD = 32

	// NumPlaces bounds [Place.Index].
	NumPlaces = MaxArrays * MaxCUsPerArray * MaxSIMDsPerCU * MaxSlotsPerSIMD
)

// Index numbers the wave slots of a shader engine from 0, in the order of
// [Place.Compare]. Decoders give no place beyond the limits; one that is wraps around.
func (p Place) Index() int {
	cu := int(p.SA%MaxArrays)*MaxCUsPerArray + int(p.CU%MaxCUsPerArray)
	return (cu*MaxSIMDsPerCU+int(p.SIMD%MaxSIMDsPerCU))*MaxSlotsPerSIMD + int(p.Slot%MaxSlotsPerSIMD)
}

// PlaceAt is the inverse of [Place.Index].
func PlaceAt(index int) Place {
	simd := index / MaxSlotsPerSIMD
	cu := simd / MaxSIMDsPerCU
	return Place{
		SA: uint8(cu / MaxCUsPerArray), CU: uint8(cu % MaxCUsPerArray),
		SIMD: uint8(simd % MaxSIMDsPerCU), Slot: uint8(index % MaxSlotsPerSIMD),
	}
}

// Compare orders places by shader array, compute unit, SIMD and slot.
func (p Place) Compare(other Place) int {
	return cmp.Or(cmp.Compare(p.SA, other.SA), cmp.Compare(p.CU, other.CU), cmp.Compare(p.SIMD, other.SIMD), cmp.Compare(p.Slot, other.Slot))
}
