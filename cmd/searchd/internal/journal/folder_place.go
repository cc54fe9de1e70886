package journal

import (
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"syscall"
)

const (
	window      = 4 << 10  // of each end of what was read, checked every time
	smallFile   = 64 << 10 // up to which all that was read is checked every time
	maxVerified = 4096
)

// filePlace is the state of a folder's cursor. The sums are CRC-32s of the bytes
// before the offset: all of them, the first window and the last.
type filePlace struct {
	Offset             int64
	Whole, First, Last uint32
	Stamp              stamp // of the file when it was read
}

// stamp tells an append, which needs no second look at older bytes, from most
// other changes.
type stamp struct {
	Inode          uint64
	Size, Modified int64
}

func stampOf(info fs.FileInfo) stamp {
	return stamp{Inode: info.Sys().(*syscall.Stat_t).Ino, Size: info.Size(), Modified: info.ModTime().UnixNano()}
}

// verification spares a file that was only touched or copied a second full read.
type verification struct {
	at  filePlace
	now stamp
}

// checkEnds returns the last window.
func (p filePlace) checkEnds(file *os.File) ([]byte, error) {
	if p.Offset < 0 {
		return nil, ErrRewritten
	}
	ends := make([]byte, min(window, p.Offset))
	for _, end := range []struct {
		offset int64
		sum    uint32
	}{{0, p.First}, {p.Offset - int64(len(ends)), p.Last}} {
		_, err := file.ReadAt(ends, end.offset)
		if errors.Is(err, io.EOF) || err == nil && crc32.ChecksumIEEE(ends) != end.sum {
			return nil, ErrRewritten
		} else if err != nil {
			return nil, err
		}
	}
	return ends, nil
}

// checkWhole reads all before the place, unless the file is large and seems only
// to have grown.
func (f *folder) checkWhole(file *os.File, partition string, at filePlace, now stamp) error {
	if at.Offset <= 2*window {
		return nil
	}
	if at.Offset > smallFile {
		f.mu.Lock()
		known := f.verified[partition] == verification{at, now}
		f.mu.Unlock()
		if known || now == at.Stamp || now.Inode == at.Stamp.Inode && now.Size > at.Stamp.Size {
			return nil
		}
	}
	sum := crc32.NewIEEE()
	if _, err := io.Copy(sum, io.NewSectionReader(file, 0, at.Offset)); err != nil {
		return err
	}
	if sum.Sum32() != at.Whole {
		return ErrRewritten
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.verified) == maxVerified {
		clear(f.verified)
	}
	f.verified[partition] = verification{at, now}
	return nil
}
