//go:build !linux

package staging

import "os"

func writeGathered(file *os.File, pieces [][]byte) error {
	for _, piece := range pieces {
		if _, err := file.Write(piece); err != nil {
			return err
		}
	}
	return nil
}
