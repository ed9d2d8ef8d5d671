package debuginfo

import "encoding/binary"

// abbrevTablesOverlap reports whether the units name abbreviation tables that
// together are far longer than their section. debug/dwarf parses and keeps each
// table, so overlapping ones would cost the square of the file's size.
func abbrevTablesOverlap(info, abbrev []byte) bool {
	budget, seen := 4*len(abbrev), map[uint64]bool{}
	for len(info) > 0 && budget >= 0 {
		var header [24]byte
		copy(header[:], info)
		length, lengthSize, offsetMask := uint64(binary.LittleEndian.Uint32(header[:])), 4, uint64(1<<32-1)
		if length == 1<<32-1 { // 64-bit DWARF
			length, lengthSize, offsetMask = binary.LittleEndian.Uint64(header[4:]), 12, 1<<64-1
		}
		offsetAt := lengthSize + 2
		if version := binary.LittleEndian.Uint16(header[lengthSize:]); version >= 5 {
			offsetAt += 2
		}
		offset := binary.LittleEndian.Uint64(header[offsetAt:]) & offsetMask
		if length > 0 && !seen[offset] && offset < uint64(len(abbrev)) {
			seen[offset] = true
			budget -= abbrevTableSize(abbrev[offset:])
		}
		info = info[min(len(info), lengthSize+int(min(length, uint64(len(info))))):]
	}
	return budget < 0
}

func abbrevTableSize(table []byte) (size int) {
	const formImplicitConst = 0x21
	next := func() (value uint64) {
		for shift := 0; size < len(table); shift += 7 {
			value |= uint64(table[size]&0x7F) << shift
			size++
			if table[size-1] < 0x80 {
				break
			}
		}
		return value
	}
	for next() != 0 { // an entry's code, then its tag and whether it has children
		next()
		size++
		for attribute, form := next(), next(); attribute|form != 0; attribute, form = next(), next() {
			if form == formImplicitConst {
				next()
			}
		}
	}
	return size
}
