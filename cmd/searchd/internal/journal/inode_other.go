//go:build !unix

package journal

import "io/fs"

func inode(fs.FileInfo) uint64 { return 0 }
