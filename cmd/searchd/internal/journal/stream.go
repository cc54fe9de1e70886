package journal

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const requestTimeout = 5 * time.Second

// stream is a journal in JetStream. A partition is a subject, less the prefix.
type stream struct {
	conn   *nats.Conn
	js     jetstream.JetStream
	host   string
	name   string
	prefix string // empty, or ends in a dot

	// failure is why the client was last not connected, and failed is closed once it is set.
	// The client's own LastError is cleared before each new attempt.
	failure atomic.Pointer[error]
	failed  chan struct{}

	ledger atomic.Pointer[ledger]
}

func (s *stream) noteFailure(_ *nats.Conn, err error) {
	if err != nil && s.failure.Swap(&err) == nil {
		close(s.failed)
	}
}

// whyNotConnected waits a moment for the cause, which the client reports from another goroutine.
func (s *stream) whyNotConnected() error {
	select {
	case <-s.failed:
		cause, advice := *s.failure.Load(), ""
		if errors.As(cause, new(*tls.CertificateVerificationError)) {
			advice = "; use a name that its certificate has, and if no public authority signed it, a tls:// URL and SEARCH_CA_FILE"
		}
		return fmt.Errorf("not connected to NATS at %s: %w%s", s.host, cause, advice)
	case <-time.After(time.Second):
		return fmt.Errorf("not connected to NATS at %s", s.host)
	}
}

// withDenial adds the right that the server last refused to the error of a call, since the
// server leaves such a call to time out.
func (s *stream) withDenial(err error) error {
	if denial := s.conn.LastError(); errors.Is(denial, nats.ErrPermissionViolation) {
		return fmt.Errorf("%w, after %w; give the user that right", err, denial)
	}
	return err
}

func openStream(location string, authorities func() *x509.CertPool) (*stream, error) {
	u, err := url.Parse(location)
	if err != nil || u.Hostname() == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		return nil, errors.New("the URL must be nats://[user:password@]host:4222/STREAM, with punctuation in a password percent-encoded")
	}
	s := &stream{host: u.Host, name: strings.Trim(u.Path, "/"), failed: make(chan struct{})}
	if !isLiteral(s.name) || strings.ContainsAny(s.name, `./\*>`) {
		return nil, errors.New("the URL must end in a stream's name, as in nats://host:4222/STREAM")
	}
	options := []nats.Option{
		nats.Name("searchd"), nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(500 * time.Millisecond), nats.ReconnectBufSize(-1), nats.PingInterval(requestTimeout),
		nats.ReconnectErrHandler(s.noteFailure), nats.DisconnectErrHandler(s.noteFailure),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}), // The default handler prints, and calls report the failure anyway.
	}
	// This option also requires TLS, which a nats:// URL must not.
	if u.Scheme == "tls" && authorities != nil {
		options = append(options, nats.ClientTLSConfig(nil, func() (*x509.CertPool, error) { return authorities(), nil }))
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return nil, errors.New("the URL's options must be of the form ?name=value&name=value")
	}
	for key := range query {
		switch value := query.Get(key); key {
		case "subject_prefix":
			value = strings.TrimSuffix(value, ".")
			if !isLiteral(value) {
				return nil, errors.New(`subject_prefix must be whole tokens with no wildcard, such as "chat."`)
			}
			s.prefix = value + "."
		case "credentials_file":
			options = append(options, nats.UserCredentials(value))
		default:
			return nil, errors.New("the URL's only options are subject_prefix and credentials_file")
		}
	}
	// The client is given the credentials separately, as its errors may quote its URL.
	if password, ok := u.User.Password(); ok {
		options = append(options, nats.UserInfo(u.User.Username(), password))
	} else if u.User != nil {
		options = append(options, nats.Token(u.User.Username()))
	}
	if s.conn, err = nats.Connect(u.Scheme+"://"+u.Host, options...); err != nil {
		return nil, fmt.Errorf("connecting to NATS at %s: %w", s.host, err)
	}
	if s.js, err = jetstream.New(s.conn); err != nil {
		s.conn.Close()
		return nil, err
	}
	return s, nil
}

// isLiteral reports whether a subject is valid and matches only itself.
func isLiteral(subject string) bool {
	for token := range strings.SplitSeq(subject, ".") {
		if token == "" || token == "*" || token == ">" {
			return false
		}
	}
	return !strings.ContainsAny(subject, " \t\r\n")
}

// request calls JetStream's API on the stream. Its leader answers, whereas the
// client's own calls may ask a replica that has not yet seen an excision.
func (s *stream) request(ctx context.Context, verb string, request map[string]any, answer any) error {
	if !s.conn.IsConnected() {
		return s.whyNotConnected()
	}
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	reply, err := s.conn.RequestWithContext(ctx, jetstream.DefaultAPIPrefix+"STREAM."+verb+"."+s.name, body)
	if errors.Is(err, nats.ErrNoResponders) {
		err = jetstream.ErrJetStreamNotEnabled
	} else if err != nil {
		err = s.withDenial(err)
	}
	var refusal struct{ Error *jetstream.APIError }
	if err == nil {
		err = json.Unmarshal(reply.Data, &refusal)
	}
	if refusal.Error != nil {
		err = refusal.Error
	}
	if err != nil {
		return fmt.Errorf("stream %s at %s: %w", s.name, s.host, err)
	}
	return json.Unmarshal(reply.Data, answer)
}

type streamInfo struct {
	jetstream.StreamInfo
	Total int `json:"total"` // of the subjects that match
}

// info describes the stream, and counts the messages of matching subjects.
func (s *stream) info(ctx context.Context, filter string, offset int) (info streamInfo, err error) {
	if err := s.request(ctx, "INFO", map[string]any{"subjects_filter": filter, "offset": offset}, &info); err != nil {
		return info, err
	}
	if info.Config.Retention != jetstream.LimitsPolicy || info.Config.AllowMsgTTL {
		return info, fmt.Errorf(`stream %s can drop events out of order: use a stream with "limits" retention and no per-message TTL`, s.name)
	}
	return info, nil
}

func (s *stream) List(ctx context.Context, after string, limit int) ([]string, error) {
	first := namePage{after: after, limit: limit}
	for offset := 0; ; {
		info, err := s.info(ctx, s.prefix+">", offset)
		if err != nil {
			return nil, err
		}
		for subject := range info.State.Subjects {
			first.add(strings.TrimPrefix(subject, s.prefix))
		}
		offset += len(info.State.Subjects)
		if offset >= info.Total || len(info.State.Subjects) == 0 {
			return first.sorted(), nil
		}
	}
}

// consumer makes a short-lived consumer, and returns the call that deletes it.
func (s *stream) consumer(ctx context.Context, config jetstream.ConsumerConfig) (jetstream.Consumer, func(), error) {
	config.AckPolicy, config.MemoryStorage, config.Replicas = jetstream.AckNonePolicy, true, 1
	config.InactiveThreshold = 30 * time.Second
	limited, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	consumer, err := s.js.CreateConsumer(limited, s.name, config)
	if err != nil {
		return nil, nil, fmt.Errorf("making a consumer of stream %s at %s: %w", s.name, s.host, s.withDenial(err))
	}
	return consumer, func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = s.js.DeleteConsumer(ctx, s.name, consumer.CachedInfo().Name) // If this fails, the consumer expires.
	}, nil
}

func (s *stream) Watch(ctx context.Context, ready func(), changed func(string)) error {
	status := s.conn.StatusChanged(nats.RECONNECTING, nats.DISCONNECTED, nats.CLOSED)
	defer s.conn.RemoveStatusListener(status)
	if _, err := s.info(ctx, "", 0); err != nil {
		return err
	}
	config := jetstream.ConsumerConfig{DeliverPolicy: jetstream.DeliverNewPolicy, HeadersOnly: true}
	if s.prefix != "" {
		config.FilterSubject = s.prefix + ">"
	}
	consumer, remove, err := s.consumer(ctx, config)
	if err != nil {
		return err
	}
	defer remove()
	broken := make(chan error, 1)
	fail := func(_ jetstream.ConsumeContext, err error) {
		select {
		case broken <- err:
		default:
		}
	}
	ready()
	var delivered uint64
	subscription, err := consumer.Consume(func(m jetstream.Msg) {
		delivered++
		if meta, err := m.Metadata(); err != nil || meta.Sequence.Consumer != delivered {
			fail(nil, errors.New("a notification was lost"))
		}
		changed(strings.TrimPrefix(m.Subject(), s.prefix))
	}, jetstream.ConsumeErrHandler(fail), jetstream.PullHeartbeat(2*time.Second))
	if err == nil {
		defer subscription.Stop()
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-status:
			err = errors.New("the connection was lost")
		case err = <-broken:
		}
	}
	return fmt.Errorf("watching stream %s at %s: %w", s.name, s.host, s.withDenial(err))
}

func (s *stream) Close() error {
	s.conn.Close()
	return nil
}
