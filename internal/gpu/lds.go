package gpu

// LDSBlockVaries reports whether the generation's chips allocate LDS in different
// units, so that a dispatch's LDS size cannot be read without the chip's name.
func (a *Arch) LDSBlockVaries() bool {
	blocks := map[int]bool{}
	for _, c := range chips {
		if c.Arch == a && c.LDSBlock != 0 {
			blocks[c.LDSBlock] = true
		}
	}
	return len(blocks) > 1
}
