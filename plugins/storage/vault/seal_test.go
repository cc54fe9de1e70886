package main

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"

	"golang.org/x/crypto/chacha20poly1305"
)

func TestEveryRangeReadsBackAndEveryChangeIsCaught(t *testing.T) {
	aead, err := chacha20poly1305.NewX(make([]byte, chacha20poly1305.KeySize))
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	edges := []int64{0, 1, blockSize - 1, blockSize, blockSize + 1, 2 * blockSize, 2*blockSize + 7}
	for _, size := range edges {
		data := make([]byte, size)
		for i := range data {
			data[i] = byte(random.Uint32())
		}
		var file bytes.Buffer
		if err := seal(aead, "path", &file, bytes.NewReader(data)); err != nil {
			t.Fatal(err)
		}
		if got, ok := plainSize(int64(file.Len())); got != size || !ok {
			t.Fatalf("an object of %d bytes lists as %d, %v", size, got, ok)
		}
		for _, offset := range edges {
			for _, length := range append(edges, -1) {
				want := data[min(offset, size):]
				if length >= 0 {
					want = want[:min(length, int64(len(want)))]
				}
				var got bytes.Buffer
				err := unseal(aead, "path", &got, bytes.NewReader(file.Bytes()), int64(file.Len()), offset, length)
				if err != nil || !bytes.Equal(got.Bytes(), want) {
					t.Fatalf("%d bytes from %d of %d gave %d, %v", length, offset, size, got.Len(), err)
				}
			}
		}
		for range 50 {
			at := random.IntN(file.Len())
			flipped := bytes.Clone(file.Bytes())
			flipped[at] ^= 1 << random.IntN(8)
			for _, bad := range [][]byte{flipped, file.Bytes()[:at], append(bytes.Clone(file.Bytes()), 0)} {
				if err := unseal(aead, "path", io.Discard, bytes.NewReader(bad), int64(len(bad)), 0, -1); !errors.Is(err, errForged) {
					t.Fatalf("a change at %d of an object of %d bytes gave %v", at, size, err)
				}
			}
		}
	}
}
