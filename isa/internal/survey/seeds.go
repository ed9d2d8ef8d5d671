package survey

import "github.com/attkit/attkit/isa/internal/encoding"

// The three source fields of a VOP3 instruction's second word, holding v0.
const source0, source1, source2 = 0x100, 0x100 << 9, 0x100 << 18

type list = []encoding.Words

// seeds returns the operand bits to try with each opcode of a format, best
// first. LLVM insists on particular values in fields that an opcode does not
// use, and on some flags.
func seeds(t Target, f encoding.Format) []encoding.Words {
	if own := gfx1250Seeds(t, f); own != nil {
		return own
	}
	generation := t.Generation
	switch f {
	case encoding.VOP1, encoding.VOP2, encoding.VOPC:
		return list{{source0}, {}}
	case encoding.VOP3, encoding.VINTERP:
		return list{
			{0, source0 | source1 | source2}, {0, source0 | source1}, {0, source0 | source2}, {0, source1 | source2},
			{0, source0}, {0, source1}, {},
		}
	case encoding.VOP3P:
		const opSelHi0, opSelHi1 = 1 << 14, 3 << 27
		return product(seeds(t, encoding.VOP3), list{{}, {opSelHi0, opSelHi1}})
	case encoding.VOP3PX:
		const scaled = 1 << 11
		return list{{0, source0 | source1, scaled, source0 | source1 | source2}}
	case encoding.VOPD, encoding.VOPDY:
		const moveAndMove = 8<<22 | 8<<17
		return list{{moveAndMove | source0, source0}}
	case encoding.SMEM:
		if generation == 9 {
			const immediateAndRegister = 1<<17 | 1<<14
			return list{{immediateAndRegister, 16}, {}}
		}
		return list{{0, 16}, {}}
	case encoding.DS:
		const gds9, gds10 = 1 << 16, 1 << 17
		return list{{}, {gds9}, {gds10}}
	case encoding.FLAT, encoding.GLOBAL, encoding.SCRATCH:
		// With or without the bit that makes an atomic return, and with or
		// without a scalar base.
		return [...]list{
			product(list{{1 << 16}, {}}, list{{}, {0, 0x7f << 16}}),
			product(list{{1 << 16}, {}}, list{{}, {0, 0x7d << 16}}),
			product(list{{1 << 14}, {}}, list{{}, {0, 0x7c << 16}}),
			product(list{{0, 1 << 20}, {}}, list{{}, {0x7c}}),
		}[generation-9]
	case encoding.MUBUF, encoding.MTBUF:
		const glc, dlc, lds, returns12 = 1 << 14, 1 << 15, 1 << 16, 1 << 20
		return list{{}, {glc}, {lds}, {glc | dlc}, {0, returns12}}
	case encoding.MIMG, encoding.VSAMPLE:
		// One, two or four channels; ray tracing also needs unorm and r128.
		if generation == 12 {
			return list{{1 << 22}, {3 << 22}, {15<<22 | 0x10}}
		}
		return list{{1 << 8}, {3 << 8}, {0x9f00}, {0x8f80}}
	case encoding.EXP:
		const allChannels = 15
		return list{{allChannels}}
	}
	return list{{}}
}

// gfx1250Seeds returns nil for other targets, and for the formats that are as on gfx1200.
func gfx1250Seeds(t Target, f encoding.Format) []encoding.Words {
	if t.Family() != encoding.Gfx1250 {
		return nil
	}
	const opSelHi0, opSelHi1, sources = 1 << 14, 3 << 27, source0 | source1 | source2
	switch f {
	case encoding.VOP3P:
		return product(seeds(t, encoding.VOP3), list{{}, {opSelHi0, opSelHi1}, {0, opSelHi1}})
	case encoding.VOP3PX, encoding.VOP3PX16:
		return list{{0, sources, 0, sources}, {0, sources, opSelHi0, sources | opSelHi1}}
	case encoding.VOPD3, encoding.VOPD3Y:
		const moveAndMove = 8<<18 | 8<<12
		return list{{moveAndMove | source0, source0}}
	case encoding.MIMG: // tensor transfers, whose unused fields must have these values
		const dim, dmask, null = 1, 1 << 22, 0x7c << 24
		return list{{dim | dmask, null}}
	}
	return nil
}

func product(as, bs []encoding.Words) (all []encoding.Words) {
	for _, a := range as {
		for _, b := range bs {
			for i := range b {
				b[i] |= a[i]
			}
			all = append(all, b)
		}
	}
	return all
}

// variantsOf returns candidates for the SDWA and DPP variants of a plain opcode.
func variantsOf(plain *Opcode) (candidates []*Opcode) {
	field := encoding.VariantField(plain.Target.Generation, plain.Layout.Format)
	add := func(source uint32, controls uint32) {
		op := *plain
		op.Seed.Set(field, source)
		op.Variant = op.Layout.Variant(op.Target.Generation, &op.Seed)
		op.Seed[op.Layout.Words] = controls
		if op.Variant != encoding.Plain {
			candidates = append(candidates, &op)
		}
	}
	const ownDestination, wholeDestination, rowBroadcast = 1 << 15, 6 << 8, 0x150 << 8
	if plain.Layout.Format == encoding.VOPC {
		add(encoding.SourceSDWA, ownDestination)
	}
	add(encoding.SourceSDWA, 0)
	add(encoding.SourceSDWA, wholeDestination)
	add(encoding.SourceDPP16, 0)
	add(encoding.SourceDPP16, rowBroadcast) // all that 64-bit operands allow
	add(encoding.SourceDPP8, 0)
	return candidates
}
