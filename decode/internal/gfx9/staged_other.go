//go:build !amd64 || purego

package gfx9

import "github.com/attkit/attkit/decode/internal/core"

func (d *Decoder) staged(w *core.Window, pos, limit int) int { return d.common(w, pos, limit) }
