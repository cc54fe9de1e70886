package catalog

import (
	"cmp"
	"errors"
	"slices"
)

// The bounds on a ref's receipts.
const (
	MaxStreams   = 256
	ReceiptsKept = 32
)

// The reasons for which a batch can be neither applied nor reconciled.
var (
	ErrSequenceTooOld = errors.New("the sequence is older than the receipts kept")
	ErrTooManyStreams = errors.New("the ref has no room for another stream")
)

// A Digest stands for a user's content or name, which a root must not hold.
type Digest [16]byte

// A Stream holds the receipts of one sender's highest sequences.
type Stream struct {
	Name Digest
	// Floor is one above the highest sequence whose receipt has been dropped.
	Floor uint64
	// Receipts are in order of sequence.
	Receipts []Receipt
}

// A Receipt says that a batch was committed, and with what outcomes.
type Receipt struct {
	Sequence uint64
	Content  Digest
	Version  uint64
	Outcomes Blob
}

func (r *Ref) stream(name Digest) int {
	return slices.IndexFunc(r.Streams, func(s Stream) bool { return s.Name == name })
}

func (s *Stream) find(sequence uint64) (int, bool) {
	return slices.BinarySearchFunc(s.Receipts, sequence, func(r Receipt, n uint64) int { return cmp.Compare(r.Sequence, n) })
}

// Receipt returns the receipt for a sequence, or nil and no error if the
// sequence is unused and can be recorded.
func (r *Ref) Receipt(name Digest, sequence uint64) (*Receipt, error) {
	i := r.stream(name)
	switch {
	case i < 0 && len(r.Streams) >= MaxStreams:
		return nil, ErrTooManyStreams
	case i < 0:
		return nil, nil
	case sequence < r.Streams[i].Floor:
		return nil, ErrSequenceTooOld
	}
	if at, ok := r.Streams[i].find(sequence); ok {
		return &r.Streams[i].Receipts[at], nil
	}
	return nil, nil
}

// Record adds a receipt that Receipt has found room for.
func (r *Ref) Record(name Digest, receipt Receipt) {
	r.Streams = slices.Clone(r.Streams)
	i := r.stream(name)
	if i < 0 {
		i, r.Streams = len(r.Streams), append(r.Streams, Stream{Name: name})
	}
	s := &r.Streams[i]
	at, _ := s.find(receipt.Sequence)
	s.Receipts = slices.Concat(s.Receipts[:at], []Receipt{receipt}, s.Receipts[at:])
	if len(s.Receipts) > ReceiptsKept {
		s.Floor, s.Receipts = s.Receipts[0].Sequence+1, s.Receipts[1:]
	}
}

// ForgetReceipts drops the chosen receipts, and all before them in their streams. A retry of
// one of those batches is then refused as too old, and never applied twice.
func (r *Ref) ForgetReceipts(chosen func(Receipt) bool) {
	r.Streams = slices.Clone(r.Streams)
	for i := range r.Streams {
		s := &r.Streams[i]
		for at, receipt := range slices.Backward(s.Receipts) {
			if chosen(receipt) {
				s.Floor, s.Receipts = receipt.Sequence+1, s.Receipts[at+1:]
				break
			}
		}
	}
}
