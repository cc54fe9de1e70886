package main

import (
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"io"

	"golang.org/x/crypto/chacha20poly1305"
)

// A sealed file is a header and then one or more blocks:
//
//	"sdvault1"      8 bytes
//	salt            16 random bytes
//	block 0 … n-1   65,536 bytes of ciphertext and a tag of 16, each
//	block n         0 to 65,535 bytes of ciphertext and a tag of 16
//
// Each block is sealed with XChaCha20-Poly1305. Its nonce is the salt and then its
// number, in 8 bytes, little-endian; its additional data is the first 8 bytes of
// the file and then the file's path. So a block opens only in its own place in its
// own file. Only the last block is short, so a file that is cut between blocks has
// no last block, and one that is cut elsewhere has a wrong tag.
const (
	magic      = "sdvault1"
	saltSize   = 16
	headerSize = int64(len(magic) + saltSize)
	blockSize  = 64 << 10
	tagSize    = chacha20poly1305.Overhead
	sealedSize = blockSize + tagSize
)

var errForged = errors.New("it is damaged, was moved, or was written with another key")

// block is the one buffer: an instance serves one call at a time.
var block [sealedSize]byte

// plainSize returns the size of the object in a file of the given size, and
// whether a sealed file can have that size.
func plainSize(size int64) (int64, bool) {
	size = max(size-headerSize, 0)
	last := size%sealedSize - tagSize
	return size/sealedSize*blockSize + max(last, 0), last >= 0
}

func seal(aead cipher.AEAD, path string, dst io.Writer, src io.Reader) error {
	var nonce [chacha20poly1305.NonceSizeX]byte
	if _, err := rand.Read(nonce[:saltSize]); err != nil {
		return err
	}
	if _, err := dst.Write(append([]byte(magic), nonce[:saltSize]...)); err != nil {
		return err
	}
	bound := []byte(magic + path)
	for i := uint64(0); ; i++ {
		n, err := io.ReadFull(src, block[:blockSize])
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return err
		}
		binary.LittleEndian.PutUint64(nonce[saltSize:], i)
		if _, err := dst.Write(aead.Seal(block[:0], nonce[:], block[:n], bound)); err != nil || n < blockSize {
			return err
		}
	}
}

// unseal writes a range of the object in src, a file of the given size. A
// length of -1 means the rest. It writes only bytes that it has verified, and
// stops short of the range's end only at an end that it has verified.
func unseal(aead cipher.AEAD, path string, dst io.Writer, src io.ReaderAt, size, offset, length int64) error {
	total, ok := plainSize(size)
	if !ok {
		return errForged
	}
	header := block[:headerSize]
	if _, err := src.ReadAt(header, 0); err != nil {
		return err
	}
	if string(header[:len(magic)]) != magic {
		return errForged
	}
	var nonce [chacha20poly1305.NonceSizeX]byte
	copy(nonce[:], header[len(magic):])

	from, to := min(offset, total), total
	last := total / blockSize
	if length >= 0 && length < total-from {
		to = from + length
		last = max(from, to-1) / blockSize
	}
	bound := []byte(magic + path)
	for i := from / blockSize; i <= last; i++ {
		start := i * blockSize
		sealed := block[:min(blockSize, total-start)+tagSize]
		if n, err := src.ReadAt(sealed, headerSize+i*sealedSize); n < len(sealed) {
			return err
		}
		binary.LittleEndian.PutUint64(nonce[saltSize:], uint64(i))
		plain, err := aead.Open(sealed[:0], nonce[:], sealed, bound)
		if err != nil {
			return errForged
		}
		if _, err := dst.Write(plain[max(from-start, 0):min(to-start, int64(len(plain)))]); err != nil {
			return err
		}
	}
	return nil
}
