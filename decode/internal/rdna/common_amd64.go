//go:build !purego

package rdna

import (
	"unsafe"

	"github.com/attkit/attkit/decode/internal/core"
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/record"
)

// For the assembly, which sees only this package's constants.
//
//nolint:unused // see above
const (
	valuPrefix       = token.RDNAVALUPrefix
	lastKeptRegister = token.RegRsrc2
	userdataRegister = token.RegUserdata

	batch         = unsafe.Offsetof(core.Core{}.Batch)
	tracedSA      = batch + unsafe.Offsetof(record.Batch{}.Info) + unsafe.Offsetof(record.StreamInfo{}.TracedSA)
	tracedCU      = batch + unsafe.Offsetof(record.Batch{}.Info) + unsafe.Offsetof(record.StreamInfo{}.TracedCU)
	otherSIMDList = batch + unsafe.Offsetof(record.Batch{}.OtherSIMD)

	otherSIMDSize     = unsafe.Sizeof(record.OtherSIMD{})
	otherSIMDTime     = unsafe.Offsetof(record.OtherSIMD{}.Time)
	otherSIMDDuration = unsafe.Offsetof(record.OtherSIMD{}.Duration)
	otherSIMDSA       = unsafe.Offsetof(record.OtherSIMD{}.SA)
	otherSIMDCU       = unsafe.Offsetof(record.OtherSIMD{}.CU)
	otherSIMDCategory = unsafe.Offsetof(record.OtherSIMD{}.Category)

	realtimeList  = batch + unsafe.Offsetof(record.Batch{}.Realtime)
	realtimeSize  = unsafe.Sizeof(record.Realtime{})
	realtimeTime  = unsafe.Offsetof(record.Realtime{}.Time)
	realtimeTicks = unsafe.Offsetof(record.Realtime{}.Ticks)
)

// The assembly finds a slot by shifting, and an op and a shape by scaling.
var _, _, _ = [1]struct{}{}[unsafe.Sizeof(slot{})-32], [1]struct{}{}[unsafe.Sizeof(op{})-8], [1]struct{}{}[unsafe.Sizeof(shape{})-4]

var _, _ = [1]struct{}{}[unsafe.Sizeof(opening{})-4], [1]struct{}{}[unsafe.Sizeof(trailer{})-2]

// The layout that wave_amd64.h relies on. A false line is an index out of range.
func _(w core.Wave) {
	var zero [1]struct{}
	_ = zero[unsafe.Offsetof(w.Track)]
	_ = zero[unsafe.Offsetof(w.Insts)]
	_ = zero[unsafe.Offsetof(w.States)-24]
	_ = zero[unsafe.Offsetof(w.Since)-48]
	_ = zero[unsafe.Offsetof(w.Mark)-56]
	_ = zero[unsafe.Offsetof(w.State)-64]
}

// commonAssembly is common for the plain cases.
//
//go:noescape
func commonAssembly(d *Decoder, limit int)
