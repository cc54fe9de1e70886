package embedding

import (
	"encoding/binary"
	"math"
)

// A fingerprint is the short form in which a root keeps the vectors of the probe texts.
// Both the texts and the form are part of the storage format, and can never change.
//
// A hash would not do, as the last bits of a vector differ between machines.
// So each vector is scaled to length 1 and folded into 16 numbers: value i is
// added to number i mod 16, with a sign that depends only on i. Folding is
// linear, and keeps the distance of two vectors with an error of about a fifth.
// A fingerprint is those numbers times 2048, as little-endian int16, for each
// of the probeDocuments and then of the probeQueries: 128 bytes for any model.

// The probe texts. Between them they have capitals, accents, digits, code and
// several scripts, so that another tokeniser shows too. The short ones are the
// most moved by a prefix.
var (
	probeDocuments = []string{
		"The ferry to Ålesund leaves Pier 7 at 06:45, unless fog closes the harbour; tickets are refunded in full.",
		"if err != nil { return größe } // поиск 検索",
	}
	probeQueries = []string{"how long do tomato seeds take to sprout?", "Invoice"}
)

const (
	width = 16
	// scale fits the largest sum, which is 16 for 4,096 dimensions, into an int16.
	scale = 2048
)

// appendFingerprint adds the short form of one probe's vector, which must be finite.
func appendFingerprint(fingerprint []byte, vector []float32) []byte {
	var sums [width]float64
	var squares float64
	for i, v := range vector {
		x := float64(v)
		sums[i%width] += sign(uint32(i)) * x
		squares += x * x
	}
	for _, sum := range sums {
		if squares > 0 {
			sum = min(max(math.Round(sum/math.Sqrt(squares)*scale), math.MinInt16), math.MaxInt16)
		}
		fingerprint = binary.LittleEndian.AppendUint16(fingerprint, uint16(int16(sum)))
	}
	return fingerprint
}

// sign is the top bit of MurmurHash3's last step.
func sign(i uint32) float64 {
	i = (i ^ i>>16) * 0x85ebca6b
	i = (i ^ i>>13) * 0xc2b2ae35
	return 1 - 2*float64(i>>31)
}

// distance estimates how far the probe that moved most has moved, where 2 is to
// the opposite direction. It is infinite for fingerprints of different sizes.
func distance(a, b []byte) float64 {
	if len(a) != len(b) || len(a)%(2*width) != 0 {
		return math.Inf(1)
	}
	var most float64
	for ; len(a) > 0; a, b = a[2*width:], b[2*width:] {
		var squares float64
		for i := 0; i < 2*width; i += 2 {
			d := float64(int16(binary.LittleEndian.Uint16(a[i:]))) - float64(int16(binary.LittleEndian.Uint16(b[i:])))
			squares += d * d
		}
		most = max(most, squares)
	}
	return math.Sqrt(most) / scale
}
