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
	// Every read checks the first and the last endBytes before its cursor, and up to an
	// offset of smallFile it checks all of them.
	endBytes  = 4 << 10
	smallFile = 64 << 10
	// maxVerified bounds the verifications that a folder remembers.
	maxVerified = 4096
)

// fileState is the state of a folder's cursor. The sums are CRC-32s of the bytes
// before the offset: all of them, the first endBytes and the last.
type fileState struct {
	Offset             int64
	Whole, First, Last uint32
	Stamp              stamp // of the file when it was read
}

// A stamp is a file's identity, size and time. It tells an append, after which older
// bytes need no check, from most other changes.
type stamp struct {
	Inode          uint64
	Size, Modified int64
}

func stampOf(info fs.FileInfo) stamp {
	return stamp{Inode: info.Sys().(*syscall.Stat_t).Ino, Size: info.Size(), Modified: info.ModTime().UnixNano()}
}

// A verification records a full check, so that a file that was only touched or copied is
// not read whole again.
type verification struct {
	at  fileState
	now stamp
}

// checkEnds returns ErrRewritten if the first or the last endBytes before the offset have
// changed. Otherwise it returns the last.
func (p fileState) checkEnds(file *os.File) ([]byte, error) {
	if p.Offset < 0 {
		return nil, ErrRewritten
	}
	ends := make([]byte, min(endBytes, p.Offset))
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

// checkWhole checks every byte before the offset, unless the file is large and seems only
// to have grown.
func (f *folder) checkWhole(file *os.File, partition string, at fileState, now stamp) error {
	if at.Offset <= 2*endBytes {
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
