package journal_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"searchd/cmd/searchd/internal/journal"
	"searchd/cmd/searchd/internal/journal/journaltest"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testnats"
)

func excise(n int) string { return fmt.Sprintf(`{"type":"excise","id":"m%d"}`, n) }

func TestDeletingAnExcisedMessageLosesNothing(t *testing.T) {
	server := "nats://" + testnats.Start(t).Address
	// Twenty messages are more than are fetched one by one.
	for _, c := range []struct{ messages, deleted int }{{1, 0}, {3, 0}, {3, 1}, {3, 2}, {20, 18}} {
		t.Run(fmt.Sprintf("message %d of %d", c.deleted+1, c.messages), func(t *testing.T) {
			s, lines := journaltest.NewStream(t, server), events("x", c.messages)
			s.Append("p", lines...)
			before := check.Must(s.Read(t.Context(), "p", journal.Cursor{}, ample)).Records
			s.Append("other", lines[0])
			s.Append("p", excise(c.deleted))
			after := end(t, s, "p")
			check.NoError(t, s.Stream.DeleteMsg(t.Context(), before[c.deleted].Cursor.Position))

			s.Append("new", lines[0])
			expect(t, s, "new", journal.Cursor{}, nil, lines[0])
			expect(t, s, "p", after, nil)
			expect(t, s, "p", before[c.messages-1].Cursor, nil, excise(c.deleted))
			expect(t, s, "p", journal.Cursor{}, nil, append(slices.Delete(lines, c.deleted, c.deleted+1), excise(c.deleted))...)
		})
	}
}

func TestAnExcisionExcusesNoOtherLoss(t *testing.T) {
	server := "nats://" + testnats.Start(t).Address
	lines := events("x", 4)
	limited := func(t *testing.T, config jetstream.StreamConfig) *journaltest.Stream {
		s := journaltest.NewStream(t, server)
		config.Name, config.Subjects = "CHAT", []string{"chat.>"}
		check.Must(s.JS.UpdateStream(t.Context(), config))
		return s
	}
	t.Run("a purge beside a deletion", func(t *testing.T) {
		s := journaltest.NewStream(t, server)
		s.Append("other", lines[0], lines[1], excise(1))
		check.NoError(t, s.Stream.DeleteMsg(t.Context(), 2))
		s.Append("p", lines[0])
		at := end(t, s, "p")
		s.Expire("p", s.Append("p", lines[1]))
		s.Append("p", lines[2])
		expect(t, s, "p", at, journal.ErrGap)
		expect(t, s, "p", journal.Cursor{}, journal.ErrGap)
	})
	t.Run("a purge while the excised message is kept", func(t *testing.T) {
		s := journaltest.NewStream(t, server)
		s.Append("other", lines[0], excise(0))
		s.Append("p", lines[:2]...)
		s.Expire("p", 3)
		expect(t, s, "p", journal.Cursor{}, journal.ErrGap)
		// Once the lost message is excised too, it is not missed.
		s.Append("p", excise(0))
		expect(t, s, "p", journal.Cursor{}, nil, lines[1], excise(0))
	})
	t.Run("a second deletion", func(t *testing.T) {
		s := journaltest.NewStream(t, server)
		s.Append("p", append(slices.Clone(lines), excise(1))...)
		at := end(t, s, "p")
		check.NoError(t, s.Stream.DeleteMsg(t.Context(), 2))
		expect(t, s, "p", at, nil)
		check.NoError(t, s.Stream.DeleteMsg(t.Context(), 3))
		expect(t, s, "p", at, journal.ErrRewritten)
	})
	t.Run("the last message of the stream", func(t *testing.T) {
		s := journaltest.NewStream(t, server)
		s.Append("other", events("x", 20)...)
		s.Expire("p", s.Append("p", lines[0]))
		s.Append("p", lines[1])
		check.NoError(t, s.Stream.DeleteMsg(t.Context(), s.Append("other", lines[0])))
		expect(t, s, "p", journal.Cursor{}, journal.ErrGap)
	})
	// The excision names no message, and so would pass for the reason why one is missing.
	size := int64(len(lines[0]))
	for name, config := range map[string]jetstream.StreamConfig{"max_msgs": {MaxMsgs: 2}, "max_msgs_per_subject": {MaxMsgsPerSubject: 2}, "max_bytes": {MaxBytes: 4 * size}} {
		t.Run(name, func(t *testing.T) {
			s := limited(t, config)
			s.Append("p", lines[0], lines[1], excise(9))
			expect(t, s, "p", journal.Cursor{}, journal.ErrGap)
		})
	}
	t.Run("but a scope goes on in a stream that has dropped older messages", func(t *testing.T) {
		s := limited(t, jetstream.StreamConfig{MaxMsgs: 4})
		s.Append("other", lines[0])
		s.Append("p", lines[:3]...)
		at := end(t, s, "p")
		s.Append("p", excise(1))
		check.NoError(t, s.Stream.DeleteMsg(t.Context(), 3))
		expect(t, s, "p", at, nil, excise(1))
	})
}
