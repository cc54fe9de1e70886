package journal_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"searchd/cmd/searchd/internal/journal"
	"searchd/cmd/searchd/internal/journal/journaltest"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testnats"
)

func TestStreamNoticesWhatTheServerRemoves(t *testing.T) {
	server := "nats://" + testnats.Start(t).Address
	lines := events("x", 6)
	t.Run("limit on a subject", func(t *testing.T) {
		s := journaltest.NewStream(t, server)
		check.Must(s.JS.UpdateStream(t.Context(), jetstream.StreamConfig{Name: "CHAT", Subjects: []string{"chat.>"}, MaxMsgsPerSubject: 3}))
		s.Append("other", lines[0])
		s.Append("p", lines[0])
		early := end(t, s, "p")
		s.Append("p", lines[1:3]...)
		late := end(t, s, "p")
		s.Append("p", lines[3:5]...)
		expect(t, s, "p", early, journal.ErrGap)
		expect(t, s, "p", journal.Cursor{}, journal.ErrGap)
		expect(t, s, "p", late, nil, lines[3:5]...)
		expect(t, s, "other", journal.Cursor{}, nil, lines[0])
	})
	t.Run("message deleted", func(t *testing.T) {
		for _, sequence := range []uint64{2, 3, 4} {
			s := journaltest.NewStream(t, server)
			s.Append("p", lines[:3]...)
			at := end(t, s, "p")
			s.Append("p", lines[3])
			if sequence == 4 {
				at = end(t, s, "p")
			}
			check.NoError(t, s.Stream.DeleteMsg(t.Context(), sequence))
			expect(t, s, "p", at, journal.ErrRewritten)
		}
	})
	t.Run("work queue", func(t *testing.T) {
		s := journaltest.NewStream(t, server)
		check.Must(s.JS.CreateStream(t.Context(), jetstream.StreamConfig{Name: "JOBS", Retention: jetstream.WorkQueuePolicy}))
		for name, want := range map[string]string{"JOBS": `"limits" retention`, "NONE": "stream not found"} {
			j := check.Must(journal.Open(server+"/"+name, nil))
			if _, err := j.List(t.Context(), "", 1); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s gave %v", name, err)
			}
			check.NoError(t, j.Close())
		}
	})
}

func TestRestartOfTheServerBreaksTheWatchAndKeepsCursors(t *testing.T) {
	server := testnats.Start(t)
	s := journaltest.NewStream(t, "nats://"+server.Address)
	lines := events("x", 2)
	s.Append("p", lines...)
	at := check.Must(s.Read(t.Context(), "p", journal.Cursor{}, ample)).Records[0].Cursor
	_, ended := watch(t.Context(), t, s)
	server.Kill()
	if err := receive(t, ended); err == nil {
		t.Fatal("the watch ended with no error")
	}
	late := check.Must(journal.Open("nats://"+server.Address+"/CHAT", nil))
	defer func() { check.NoError(t, late.Close()) }()
	server.Restart()
	for j, want := range map[journal.Journal]string{s: "p", late: "chat.p"} {
		names, err := j.List(t.Context(), "", 2)
		for deadline := time.Now().Add(30 * time.Second); err != nil && time.Now().Before(deadline); {
			time.Sleep(20 * time.Millisecond) // the client reconnects by the real clock
			names, err = j.List(t.Context(), "", 2)
		}
		if !slices.Equal(names, []string{want}) {
			t.Fatalf("listed %q, %v", names, err)
		}
		expect(t, j, want, at, nil, lines[1])
	}
}

func TestAMissingRightIsNamed(t *testing.T) {
	config := filepath.Join(t.TempDir(), "nats.conf")
	check.NoError(t, os.WriteFile(config, []byte(`authorization { users: [{user: ann, password: secret, permissions: {publish: "other"}}] }`), 0o600))
	j := check.Must(journal.Open("nats://ann:secret@"+testnats.Start(t, "-c", config).Address+"/CHAT", nil))
	defer func() { check.NoError(t, j.Close()) }()
	check.Eventually(t, func() error {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		if _, err := j.List(ctx, "", 1); !strings.Contains(fmt.Sprint(err), `"$JS.API.STREAM.INFO.CHAT"; give the user that right`) {
			return fmt.Errorf("listing gave %w", err)
		}
		return nil
	})
}

func TestCredentialsWorkAndStayOutOfErrors(t *testing.T) {
	address := testnats.Start(t, "--user", "ann", "--pass", "right/secret").Address
	s := journaltest.NewStream(t, "nats://ann:right%2Fsecret@"+address)
	s.Append("p", events("x", 1)...)
	expect(t, s, "p", journal.Cursor{}, nil, events("x", 1)...)
	for location, want := range map[string]string{
		"nats://ann:secret@" + address + "/CHAT":         "uthorization",
		"nats://secret@" + address + "/CHAT":             "uthorization",
		"nats://ann:right/secret@" + address + "/CHAT":   "percent-encoded",
		"nats://ann:%secret@" + address + "/CHAT":        "percent-encoded",
		"nats://ann:secret@" + address:                   "stream's name",
		"nats://ann:secret@" + address + "/CHAT?other=1": "only options",
		"http://ann:secret@" + address + "/CHAT":         "nats://",
	} {
		j, err := journal.Open(location, nil)
		if err == nil {
			_, err = j.List(t.Context(), "", 1)
			check.NoError(t, j.Close())
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error()+journal.Redact(location), "secret") {
			t.Errorf("%s, shown as %s, gave %v", location, journal.Redact(location), err)
		}
	}
}
