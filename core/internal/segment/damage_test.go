package segment

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"searchd/internal/testkit/testenv"
)

func tryReadAll(data []byte) (c content, err error) {
	s, err := FromBytes(data)
	if err != nil {
		return c, err
	}
	err = Guard(func() error {
		c = readAll(s)
		return nil
	})
	return c, err
}

func TestEveryFlippedOrMissingByteIsNoticed(t *testing.T) {
	data := encode(t, randomSources(rand.New(rand.NewPCG(5, 5)), "doc", 5, 3), 3)
	for i := range data {
		flipped := slices.Clone(data)
		flipped[i] ^= 1 << (i % 8)
		for _, damaged := range [][]byte{flipped, data[:i]} {
			if _, err := tryReadAll(damaged); !errors.Is(err, ErrCorrupt) {
				t.Fatalf("damage at byte %d of %d gives %v", i, len(data), err)
			}
		}
	}
}

func TestDamageInALargeSegmentGivesAnErrorOrTheRightAnswer(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	sources := randomSources(r, "doc", 600, 64)
	data := encode(t, sources, 64)
	right, failed := 0, 0
	for range 40 {
		damaged := slices.Clone(data)
		damaged[r.IntN(len(data)-200)]++
		s := must(FromBytes(damaged))
		for i := uint32(0); i < 600; i += 37 {
			var got *Source
			switch err := Guard(func() error { got = s.Source(i); return nil }); {
			case errors.Is(err, ErrCorrupt):
				failed++
			case reflect.DeepEqual(got, sources[i]):
				right++
			default:
				t.Fatalf("source %d is wrong, with error %v", i, err)
			}
		}
		if !errors.Is(s.Verify(), ErrCorrupt) {
			t.Fatal("Verify missed the damage")
		}
	}
	if right == 0 || failed == 0 {
		t.Errorf("%d right and %d failed: blocks should be verified only as they are used", right, failed)
	}
}

func TestAFileTruncatedUnderItsMappingIsCorrupt(t *testing.T) {
	testenv.FaultAddresses(t)
	path := filepath.Join(t.TempDir(), "segment")
	if err := os.WriteFile(path, encode(t, randomSources(rand.New(rand.NewPCG(7, 7)), "doc", 300, 0), 0), 0o600); err != nil {
		t.Fatal(err)
	}
	s := must(Open(path))
	defer s.Release()
	if err := errors.Join(s.Verify(), os.Truncate(path, 4096)); err != nil {
		t.Fatal(err)
	}
	for _, err := range []error{
		Guard(func() error { readAll(s); return nil }),
		Merge(t.Context(), io.Discard, []*View{NewView(s, nil)}, params(0)),
		s.Verify(),
	} {
		if !errors.Is(err, ErrCorrupt) {
			t.Errorf("got %v", err)
		}
	}
}

// reseal makes the checksums fit the bytes, so that the decoders see the damage.
func reseal(data []byte) {
	end := len(data) - trailerSize
	if end < 0 {
		return
	}
	start := int(min(binary.LittleEndian.Uint64(data[end:]), uint64(end)))
	resealHead(data, start, start, checkedBlock)
}

// resealHead takes where the tail starts, and where in it the head's own checksums do.
func resealHead(data []byte, start, sumsAt, block int) {
	end := len(data) - trailerSize
	for from, at := 0, sumsAt; from < start && at+4 <= end; from, at = from+block, at+4 {
		binary.LittleEndian.PutUint32(data[at:], crc32.Checksum(data[from:min(from+block, start)], castagnoli))
	}
	binary.LittleEndian.PutUint32(data[end+12:], crc32.Checksum(data[start:end+12], castagnoli))
}

func TestALaterFormatIsRefusedByName(t *testing.T) {
	data := encode(t, nil, 0)
	data[len(data)-trailerSize+8] = lastFormat + 1
	reseal(data)
	if _, err := FromBytes(data); !errors.Is(err, ErrTooNew) {
		t.Errorf("got %v", err)
	}
}

func FuzzSegment(f *testing.F) {
	f.Add(encode(f, randomSources(rand.New(rand.NewPCG(8, 8)), "doc", 3, 2), 2))
	f.Fuzz(func(t *testing.T, data []byte) {
		data = slices.Clone(data)
		reseal(data)
		if _, err := tryReadAll(data); err != nil && !errors.Is(err, ErrCorrupt) && !errors.Is(err, ErrTooNew) {
			t.Fatal(err)
		}
	})
}
