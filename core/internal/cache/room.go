package cache

import (
	"math"
	"os"
	"path/filepath"
	"syscall"

	"searchd/core/internal/catalog"
)

// Room returns the bytes that are free on the disk that a scope's uploads are written to.
// If the system does not say, it returns more than any segment takes.
func (c *Cache) Room(scope string) int64 {
	folder := c.dir
	if c.local != nil {
		folder = filepath.Dir(c.local.Path(catalog.ID{}.Key(scope)))
	}
	var disk syscall.Statfs_t
	if err := syscall.Statfs(folder, &disk); err != nil || disk.Blocks == 0 {
		return math.MaxInt64
	}
	blocks := disk.Bavail
	if os.Geteuid() == 0 { // The superuser may also fill the blocks that are kept from others.
		blocks = disk.Bfree
	}
	return int64(min(blocks*uint64(disk.Bsize), math.MaxInt64))
}
