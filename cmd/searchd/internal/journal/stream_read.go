package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// fewMessages is how many messages are fetched one by one before a consumer is made, which
// costs more for so few.
const fewMessages = 16

var errGapAtStart = fmt.Errorf("%w: the stream has dropped messages, and the partition does not start with a begin event", ErrGap)

// streamState is the state of a stream's cursor, whose position is a sequence.
type streamState struct {
	Stored int64  // when the server stored the message, which no rewrite repeats
	First  uint64 // the sequence at which reading began
	Count  uint64 // of the messages from there to here
}

type message struct {
	Subject  string    `json:"subject"`
	Sequence uint64    `json:"seq"`
	Data     []byte    `json:"data"`
	Stored   time.Time `json:"time"`
}

// get returns the zero message if there is none.
func (s *stream) get(ctx context.Context, request map[string]any) (message, error) {
	var answer struct{ Message message }
	err := s.request(ctx, "MSG.GET", request, &answer)
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && refusal.ErrorCode == jetstream.JSErrCodeMessageNotFound {
		err = nil
	}
	return answer.Message, err
}

// next returns a subject's first message at or after a sequence.
func (s *stream) next(ctx context.Context, subject string, sequence uint64) (message, error) {
	return s.get(ctx, map[string]any{"seq": sequence, "next_by_subj": subject})
}

// span is what lies between a cursor and the end of its subject.
type span struct {
	subject string
	from    Cursor
	at      streamState
	last    uint64
	// mayEndEarly says that the message at last may be gone.
	mayEndEarly bool
}

func (s *stream) span(ctx context.Context, partition string, from Cursor) (span, error) {
	p := span{subject: s.prefix + partition, from: from}
	if !isLiteral(p.subject) {
		return p, ErrAbsent
	}
	last, err := s.get(ctx, map[string]any{"last_by_subj": p.subject})
	p.last = last.Sequence
	switch {
	case err != nil:
		return p, err
	case p.last == 0:
		return p, ErrAbsent
	case p.last < from.Position:
		return p, ErrRewritten
	}
	return p, decodeState(from, &p.at)
}

// check returns ErrGap or ErrRewritten if the messages that were just read or counted do
// not follow the cursor exactly. It may run after the read, since retention removes a
// subject's oldest message first: if nothing is missing now, nothing was missing then.
// A message that was excised and then deleted is not missed.
func (s *stream) check(ctx context.Context, p span, unread, first uint64) error {
	// In this order, retention between the calls cannot pass for a rewrite.
	own, err := s.next(ctx, p.subject, max(1, p.from.Position))
	if err != nil {
		return err
	}
	info, err := s.info(ctx, p.subject, 0)
	if err != nil {
		return err
	}
	oldest, err := s.next(ctx, p.subject, 1)
	if err != nil {
		return err
	}
	// The stream as a whole may show that nothing after the cursor is gone.
	intact := info.State.FirstSeq <= p.from.Position+1 && info.State.NumDeleted == 0
	if p.from.Position == 0 {
		switch {
		case oldest.Sequence != first:
			return fmt.Errorf("subject %s lost messages while it was read", p.subject)
		case !intact && first > 1 && !StartsAfresh(oldest.Data):
			err = s.unlessAllExcised(ctx, info, p.subject, errGapAtStart)
		}
		p.at.First = first
	} else {
		switch recreated := info.Created.UnixNano() > p.at.Stored; {
		case own.Sequence == p.from.Position && own.Stored.UnixNano() == p.at.Stored:
		case own.Sequence == p.from.Position, info.State.FirstSeq <= p.from.Position && intact:
			return ErrRewritten
		case recreated && (intact || oldest.Sequence < p.from.Position):
			return ErrRewritten
		case recreated:
			return ErrGap
		case oldest.Sequence < p.from.Position: // Retention would have taken that one first.
			err = s.rewrittenUnlessExcised(ctx, info, p.subject, 1)
		case !intact:
			err = s.unlessAllExcised(ctx, info, p.subject, ErrGap)
		}
	}
	if had, has := p.at.Count+unread, info.State.Subjects[p.subject]; err == nil && oldest.Sequence == p.at.First && has < had {
		return s.rewrittenUnlessExcised(ctx, info, p.subject, had-has) // They were deleted from the middle.
	}
	return err
}

func (s *stream) Head(ctx context.Context, partition string, from Cursor) (Head, error) {
	p, err := s.span(ctx, partition, from)
	if err != nil {
		return Head{}, err
	}
	head, first := Head{Position: p.last}, uint64(0)
	for at := from.Position; at < p.last; head.Unread++ {
		if head.Unread == fewMessages {
			consumer, remove, err := s.consumer(ctx, p.after(at))
			if err != nil {
				return Head{}, err
			}
			head.Unread += consumer.CachedInfo().NumPending
			remove()
			break
		}
		m, err := s.nextIn(ctx, p, at)
		if err != nil {
			return Head{}, err
		}
		at, first = m.Sequence, cmp.Or(first, m.Sequence)
	}
	return head, s.check(ctx, p, head.Unread, first)
}

func (s *stream) Read(ctx context.Context, partition string, from Cursor, budget int) (Page, error) {
	p, err := s.span(ctx, partition, from)
	if err != nil {
		return Page{}, err
	}
	var page Page
	at, first := p.at, uint64(0)
	err = s.each(ctx, p, func(m message) bool {
		first = cmp.Or(first, m.Sequence)
		at = streamState{Stored: m.Stored.UnixNano(), First: cmp.Or(at.First, first), Count: at.Count + 1}
		record := Record{Data: m.Data, Cursor: Cursor{Position: m.Sequence, State: encodeState(at)}}
		budget -= record.Size()
		page.More = budget < 0
		if !page.More {
			page.Records = append(page.Records, record)
		}
		return !page.More
	})
	if err == nil {
		err = s.check(ctx, p, at.Count-p.at.Count, first)
	}
	if err != nil {
		return Page{}, err
	}
	return page, nil
}

func (p span) after(sequence uint64) jetstream.ConsumerConfig {
	return jetstream.ConsumerConfig{FilterSubject: p.subject, DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: sequence + 1}
}

// nextIn returns the message after one that is not the span's last.
func (s *stream) nextIn(ctx context.Context, p span, after uint64) (message, error) {
	m, err := s.next(ctx, p.subject, after+1)
	if err == nil && m.Sequence == 0 && !p.mayEndEarly {
		err = fmt.Errorf("subject %s lost messages while it was read", p.subject)
	}
	return m, err
}

// each yields a span's messages in order, until yield returns false.
func (s *stream) each(ctx context.Context, p span, yield func(message) bool) error {
	at := p.from.Position
	for n := 0; at < p.last; n++ {
		if n == fewMessages {
			return s.consume(ctx, p, at, yield)
		}
		m, err := s.nextIn(ctx, p, at)
		if err != nil || m.Sequence == 0 || !yield(m) {
			return err
		}
		at = m.Sequence
	}
	return nil
}

func (s *stream) consume(ctx context.Context, p span, at uint64, yield func(message) bool) error {
	consumer, remove, err := s.consumer(ctx, p.after(at))
	if err != nil {
		return err
	}
	defer remove()
	if p.mayEndEarly && consumer.CachedInfo().NumPending == 0 {
		return nil
	}
	messages, err := consumer.Messages(jetstream.PullMaxBytes(max(2<<20, 2*int(s.conn.MaxPayload()))))
	if err != nil {
		return err
	}
	defer messages.Stop()
	defer context.AfterFunc(ctx, messages.Stop)()
	for delivered := uint64(1); at < p.last; delivered++ {
		m, err := messages.Next(jetstream.NextMaxWait(requestTimeout))
		if err != nil {
			return fmt.Errorf("reading subject %s: %w", p.subject, cmp.Or(ctx.Err(), s.withDenial(err)))
		}
		meta, err := m.Metadata()
		if err != nil || meta.Sequence.Consumer != delivered {
			return fmt.Errorf("reading subject %s: a message was lost on the way", p.subject)
		}
		at = meta.Sequence.Stream
		if !yield(message{Subject: m.Subject(), Sequence: at, Data: m.Data(), Stored: meta.Timestamp}) || p.mayEndEarly && meta.NumPending == 0 {
			break
		}
	}
	return nil
}
