package endtoend

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"searchd/core"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testenv"
	"searchd/internal/testkit/testnats"
	"searchd/internal/testkit/testnet"
)

// A chat is the stream CHAT on a server that requires TLS, where searchd has only the rights
// that the manual lists.
type chat struct {
	t                  *testing.T
	js                 jetstream.JetStream
	stream             jetstream.Stream
	address, authority string
}

func newChat(t *testing.T) *chat {
	manual := check.Must(os.ReadFile(filepath.Join(testenv.Root(t), "docs", "feeds.md")))
	rights := regexp.MustCompile(`(?s)permissions: \{.*?\n\}`).Find(manual)
	if rights == nil {
		t.Fatal("the manual lists no permissions")
	}
	folder := t.TempDir()
	c := &chat{t: t, authority: testnet.Certify(t, folder)}
	certificate, config := filepath.Join(folder, "cert.pem"), filepath.Join(folder, "nats.conf")
	check.NoError(t, os.WriteFile(config, fmt.Appendf(nil, `tls { cert_file: %q, key_file: %q }
authorization { users: [{user: app, password: app}, {user: searchd, password: secret, %s}] }
`, certificate, filepath.Join(folder, "key.pem"), rights), 0o600))
	c.address = testnats.Start(t, "-c", config).Address
	conn := check.Must(nats.Connect("tls://app:app@"+c.address, nats.RootCAs(certificate)))
	t.Cleanup(conn.Close)
	c.js = check.Must(jetstream.New(conn))
	c.stream = check.Must(c.js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "CHAT", Subjects: []string{"chat.>"}}))
	return c
}

func (c *chat) config(defaults string) string {
	return fmt.Sprintf("feeds = [{url = 'tls://searchd:secret@%s/CHAT?subject_prefix=chat.', scope_prefix = 'chat-'}]\n[defaults]\nembedder = 'none'\n%s", c.address, defaults)
}

func (c *chat) publish(partition, event string) uint64 {
	return check.Must(c.js.Publish(c.t.Context(), "chat."+partition, []byte(event))).Sequence
}

func (c *chat) say(partition string, id int) uint64 {
	return c.publish(partition, fmt.Sprintf(`{"type":"message","id":"m%d","text":"tea"}`, id))
}

// hitsIn describes a search as its number of hits, or as the reason for its refusal.
func (s *Server) hitsIn(partition string, position uint64) string {
	answer, err := s.Search(s.t.Context(), "chat-"+partition, core.Query{Q: "tea", Limit: 100, MinPosition: position})
	if e, ok := errors.AsType[*core.Error](err); ok {
		return e.Reason
	}
	s.must(err)
	return fmt.Sprint(len(answer.Results))
}

func (s *Server) awaitHits(partition string, position uint64, want string) {
	s.t.Helper()
	check.Eventually(s.t, func() error {
		if got := s.hitsIn(partition, position); got != want {
			return fmt.Errorf("a search of %s gives %s, not %s", partition, got, want)
		}
		return nil
	})
}

func TestAFeedFollowsNATSOverTLSWithTheManualsRights(t *testing.T) {
	t.Parallel()
	c := newChat(t)
	var last uint64
	for id := range 20 { // So many are read through a consumer.
		last = c.say("a", id)
	}
	s := New(t, Options{Config: c.config("max_sources = 20"), Env: []string{"SEARCH_CA=" + c.authority}})
	s.Start()
	s.awaitHits("a", last, "20")

	// These are the last message that was indexed, the stream's first, and one in the middle.
	for i, id := range []int{19, 0, 7} {
		last = c.publish("a", fmt.Sprintf(`{"type":"excise","id":"m%d"}`, id))
		s.must(c.stream.DeleteMsg(t.Context(), uint64(id+1)))
		check.Equal(t, s.hitsIn("a", 0), fmt.Sprint(19-i))
	}
	s.awaitHits("b", c.say("b", 0), "1")

	for id := range 4 {
		last = c.say("a", 100+id)
	}
	s.awaitHits("a", last, "over_quota")
	s.Config = c.config("max_sources = 21")
	s.must(os.WriteFile(filepath.Join(s.home, "searchd.toml"), []byte(s.Config), 0o600))
	check.Must(s.Reload(t.Context()))
	s.awaitHits("a", last, "21")
	s.Stop()

	lost := c.say("c", 0)
	c.say("c", 1)
	s.must(c.stream.Purge(t.Context(), jetstream.WithPurgeSubject("chat.c"), jetstream.WithPurgeSequence(lost+1)))
	s.Start()
	s.awaitHits("c", 0, "retention_gap")
	s.awaitHits("a", 0, "21")
	// What was lost is not missed once it is excised.
	s.awaitHits("c", c.publish("c", `{"type":"excise","id":"m0"}`), "1")
	s.Stop()
	check.Equal(t, strings.Contains(s.Log(), "subscription to a journal broke"), false)
	check.Equal(t, check.Must(c.stream.Info(t.Context())).State.Consumers, 0)
}

func TestAFeedSaysHowToTrustItsNATSServer(t *testing.T) {
	t.Parallel()
	s := New(t, Options{Config: newChat(t).config("")})
	s.Start()
	check.Equal(t, s.hitsIn("a", 0), "journal_unreachable")
	check.Eventually(t, func() error {
		if !strings.Contains(s.Log(), "SEARCH_CA_FILE") {
			return errors.New("the log does not name the setting")
		}
		return nil
	})
}
