package journal

import (
	"context"
	"errors"
	"hash/maphash"
	"maps"
	"slices"
	"sync"
	"time"
)

// JetStream says how many messages a stream has lost, but not whose they were or why they
// went. Deleting an excised message leaves evidence, though: an excise event with no message
// of its id before it. Each such orphan accounts for one missing message, and whatever the
// orphans do not account for may have been lost to retention.

// A ledger remembers the orphans of a stream, so that they are not counted for every read.
// It is only a cache, and has an entry for each subject with an excise event.
type ledger struct {
	// created tells the stream from an earlier one of its name.
	created time.Time

	mu       sync.Mutex
	subjects map[string]tally
	orphans  uint64 // in all subjects

	// auditing is held by the one call that reads the whole stream, and guards the rest.
	auditing chan struct{}
	// scanned is the sequence up to which every subject with an excise event is known.
	scanned uint64
	// unexplained is a number of missing messages that the events up to scanned do not account for.
	unexplained uint64
}

// A tally is what a subject held when its orphans were last counted.
type tally struct {
	messages, last uint64
	// orphans never falls, since a deletion stays accounted for when its excise event is gone.
	orphans uint64
}

func (s *stream) ledgerOf(info streamInfo) *ledger {
	l := s.ledger.Load()
	if l == nil || !l.created.Equal(info.Created) {
		l = &ledger{created: info.Created, subjects: map[string]tally{}, auditing: make(chan struct{}, 1)}
		s.ledger.Store(l)
	}
	return l
}

func (l *ledger) tally(subject string) tally {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.subjects[subject]
}

func (l *ledger) record(subject string, now tally) {
	l.mu.Lock()
	defer l.mu.Unlock()
	before := l.subjects[subject]
	now.orphans = max(now.orphans, before.orphans)
	l.orphans += now.orphans - before.orphans
	l.subjects[subject] = now
}

func (l *ledger) accountsFor(missing uint64) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.orphans >= missing
}

func (l *ledger) subjectNames() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Keys(l.subjects))
}

// missing is the number of messages that the stream once had, and no longer has.
func (info streamInfo) missing() uint64 {
	kept := max(info.Config.FirstSeq, 1) - 1 + info.State.Msgs
	return max(info.State.LastSeq, kept) - kept
}

// mayHaveHitLimit reports whether one of the stream's limits may have dropped a subject's
// messages. If so, no orphan is believed, since an excise event that was sent twice is one too.
func (s *stream) mayHaveHitLimit(info streamInfo, subject string) bool {
	config, state := info.Config, info.State
	switch {
	case config.MaxMsgsPerSubject > 0 && state.Subjects[subject] >= uint64(config.MaxMsgsPerSubject):
		return true
	case state.FirstSeq <= max(config.FirstSeq, 1): // The other limits drop the stream's first message first.
		return false
	}
	return config.MaxMsgs > 0 && state.Msgs >= uint64(config.MaxMsgs) ||
		config.MaxBytes > 0 && state.Bytes+uint64(s.conn.MaxPayload()) > uint64(config.MaxBytes) ||
		config.MaxAge > 0 && time.Since(info.Created) >= config.MaxAge
}

// rewrittenUnlessExcised returns ErrRewritten unless a subject's orphans account for the
// messages that were deleted from it.
func (s *stream) rewrittenUnlessExcised(ctx context.Context, info streamInfo, subject string, deleted uint64) error {
	l := s.ledgerOf(info)
	if l.tally(subject).orphans >= deleted {
		return nil
	}
	if err := s.countOrphans(ctx, l, subject); err != nil || l.tally(subject).orphans >= deleted {
		return err
	}
	return ErrRewritten
}

// unlessAllExcised returns gap unless orphans account for all that the stream has lost, so that
// a subject can have lost nothing else. The first call may read the whole stream. One that runs
// out of time keeps its progress for the next.
func (s *stream) unlessAllExcised(ctx context.Context, info streamInfo, subject string, gap error) error {
	l, missing := s.ledgerOf(info), info.missing()
	if s.mayHaveHitLimit(info, subject) {
		return gap
	}
	if l.accountsFor(missing) {
		return nil
	}
	select {
	case l.auditing <- struct{}{}:
		defer func() { <-l.auditing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := s.findExcisions(ctx, l, info.State.LastSeq); err != nil {
		return err
	}
	if l.unexplained == missing {
		return gap
	}
	for _, name := range l.subjectNames() {
		if l.accountsFor(missing) {
			break
		}
		if err := s.countOrphans(ctx, l, name); err != nil {
			return err
		}
	}
	if !l.accountsFor(missing) {
		l.unexplained = missing
		return gap
	}
	// The orphan of a later deletion must not stand for an earlier loss.
	now, err := s.info(ctx, "", 0)
	if err == nil && !l.accountsFor(now.missing()) {
		err = errors.New("the stream lost messages while it was read")
	}
	return err
}

// findExcisions gives an entry to each subject that has an excise event up to a sequence. It
// reads beyond the feed's prefix, since another feed's deletions are missing from the stream too.
func (s *stream) findExcisions(ctx context.Context, l *ledger, last uint64) error {
	return s.each(ctx, span{subject: ">", from: Cursor{Position: l.scanned}, last: last, mayEndEarly: true}, func(m message) bool {
		if e, err := Decode(m.Data); err == nil && e.Type == Excise {
			l.record(m.Subject, tally{})
			l.unexplained = 0
		}
		l.scanned = m.Sequence
		return true
	})
}

// countOrphans reads a subject, unless it is as it was at the last count.
func (s *stream) countOrphans(ctx context.Context, l *ledger, subject string) error {
	last, err := s.get(ctx, map[string]any{"last_by_subj": subject})
	if err != nil {
		return err
	}
	info, err := s.info(ctx, subject, 0)
	if err != nil {
		return err
	}
	now := tally{messages: info.State.Subjects[subject], last: last.Sequence}
	if before := l.tally(subject); before.messages == now.messages && before.last == now.last {
		return nil
	}
	// Ids are hashed, so that a long partition takes little memory.
	seed, copies := maphash.MakeSeed(), map[uint64]int{}
	err = s.each(ctx, span{subject: subject, last: now.last, mayEndEarly: true}, func(m message) bool {
		e, _ := Decode(m.Data) // A malformed event has no type, and so counts for nothing.
		switch id := maphash.String(seed, e.ID); {
		case e.Type == Message:
			copies[id]++
		case e.Type == Excise && copies[id] > 0:
			copies[id]--
		case e.Type == Excise:
			now.orphans++
		}
		return true
	})
	if err == nil {
		l.record(subject, now)
	}
	return err
}
