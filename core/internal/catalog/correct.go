package catalog

import (
	"bytes"
	"context"
	"encoding/binary"
	"hash/crc32"
	"io"
	"math/bits"

	"searchd/core/internal/corrupt"
	"searchd/core/storage"
)

// correctBit puts right a root or a blob that has one flipped bit, and leaves any other as it is.
func correctBit(data []byte) {
	end := len(data) - sumSize
	if end < headSize {
		return
	}
	stored, found := binary.LittleEndian.Uint32(data[end:]), crc32.Checksum(data[:end], castagnoli)
	if bits.OnesCount32(stored^found) == 1 {
		binary.LittleEndian.PutUint32(data[end:], found)
	} else if bit, ok := corrupt.FlippedBit(data[:end], stored); ok {
		data[bit/8] ^= 1 << (bit % 8)
	}
}

// A correctingStore gives whole roots and blobs with one flipped bit put right.
type correctingStore struct{ storage.Store }

func (s correctingStore) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, error) {
	data, err := readAll(s.Store.Get(ctx, key, offset, length))
	if err != nil {
		return nil, err
	}
	correctBit(data)
	return io.NopCloser(bytes.NewReader(data)), nil
}

// Correcting returns a store through which a repair reads roots and blobs, so that one flipped
// bit in either costs nothing. What is stored stays damaged.
func Correcting(store storage.Store) storage.Store { return correctingStore{store} }

// Supersede commits the content of a newest root again, under the next number, since its
// stored bytes are damaged. No other commit of this process may run meanwhile.
func Supersede(ctx context.Context, store storage.Store, scope string, newest *Root) error {
	log := NewLog(store, scope)
	log.adoptRoot(newest)
	return log.Commit(ctx, newest.Clone(), Commit{}, func() error { return nil })
}
