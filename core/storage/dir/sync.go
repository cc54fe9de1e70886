package dir

import (
	"os"
	"sync"
)

// syncChange syncs a folder that was just changed.
func (s *Store) syncChange(path string) error {
	err := s.sync(path)
	if err != nil {
		s.failedSyncs.Add(1)
	}
	return err
}

// ensureSynced makes durable what was just read from a folder, unless it is known to be.
// Otherwise a file that looks erased could come back after a loss of power. The caller
// counts the changes, if any, that the folder has had with no sync to follow.
func (s *Store) ensureSynced(path string, unsynced uint64) error {
	changing := s.changing.has(path) // A change that has ended by now has counted its failure.
	unsynced += s.failedSyncs.Load()
	if then, ok := s.durableEntries.Load(path); ok && then == unsynced && !changing {
		return nil
	}
	if err := s.sync(path); err != nil {
		return err
	}
	s.durableEntries.Store(path, unsynced)
	return nil
}

func syncFolder(path string) error {
	folder, err := openFile(path, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}

// folderCounts has a count for each folder. The zero value is ready, and safe for concurrent use.
type folderCounts struct {
	mu     sync.Mutex
	counts map[string]int
}

func (c *folderCounts) add(path string, n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.counts == nil {
		c.counts = map[string]int{}
	}
	c.counts[path] += n
	if c.counts[path] == 0 {
		delete(c.counts, path)
	}
}

func (c *folderCounts) has(path string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.counts[path] > 0
}
