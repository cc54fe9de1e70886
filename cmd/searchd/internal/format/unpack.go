package format

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
)

// sniffBytes is how much of a file's start decides what it is.
const sniffBytes = 8 << 10

// peek returns the start of r, and a reader of all of it.
func peek(r io.Reader) (*bufio.Reader, []byte, error) {
	buffered := bufio.NewReaderSize(r, sniffBytes)
	head, err := buffered.Peek(sniffBytes)
	if err == io.EOF {
		err = nil
	}
	return buffered, head, err
}

// unpack decompresses a gzipped file. It goes by the content, since
// downloads often lose or keep ".gz" wrongly.
func unpack(r io.Reader) (io.Reader, error) {
	buffered, head, err := peek(r)
	if err != nil || !bytes.HasPrefix(head, gzipMagic) {
		return buffered, err
	}
	unpacked, err := gzip.NewReader(buffered)
	if err != nil {
		return nil, damagedGzip(err)
	}
	return gzipReader{unpacked}, nil
}

var gzipMagic, pdfMagic = []byte{0x1f, 0x8b}, []byte("%PDF-")

type gzipReader struct{ io.Reader }

func (g gzipReader) Read(p []byte) (int, error) {
	n, err := g.Reader.Read(p)
	if err != nil && err != io.EOF {
		err = damagedGzip(err)
	}
	return n, err
}

func damagedGzip(err error) error {
	return fmt.Errorf("its gzip data is damaged or cut short: %w", err)
}

// ReadAtMost reads all of r, and fails with tooLarge as soon as that is over limit bytes.
func ReadAtMost(r io.Reader, limit int, tooLarge error) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err == nil && len(data) > limit {
		return nil, tooLarge
	}
	return data, err
}
