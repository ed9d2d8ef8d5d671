//go:build !amd64 || purego

package gfx9

// Nothing here runs, since assembly.Enabled is never set.

type fastSlot struct{}

func (s *stretch) open(uint8, *slot)  {}
func (s *stretch) close(uint8, *slot) {}

func frameTokensAssembly(*stretch, *byte, int) int                { return 0 }
func queueStatusesAssembly(*stretch, *byte)                       {}
func takeInstsAssembly(*stretch, *byte, *uint64, int, uint16) int { return 0 }
