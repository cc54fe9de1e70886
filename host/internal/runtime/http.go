package runtime

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tetratelabs/wazero/api"
	"golang.org/x/net/http/httpguts"
)

const (
	maxExchanges      = 8
	maxMethod         = 32
	maxURL            = 8 << 10
	maxRequestHeaders = 16 << 10
)

// hostHeaders decide where a request goes and how it is framed, so no guest sets them.
var hostHeaders = []string{"Host", "Connection", "Content-Length", "Transfer-Encoding", "Trailer", "Upgrade", "Proxy-Authorization"}

// HTTPImports reach the hosts in a plugin's AllowHosts.
var HTTPImports = waiting([]Import{
	{"http_open", "iiiiiiI", "i", func(c *Call, stack []uint64) {
		slot := FreeSlot(c, c.exchanges[:], "HTTP request")
		request := c.request(c.Text("an HTTP method", maxMethod, stack[0], stack[1]),
			c.Text("a URL", maxURL, stack[2], stack[3]), c.Text("a request's headers", maxRequestHeaders, stack[4], stack[5]))
		request.ContentLength = int64(stack[6])
		if request.ContentLength < -1 {
			c.Refuse("a request's length must be -1 or more")
		}
		c.exchanges[slot] = c.send(request)
		stack[0] = uint64(slot + 1)
	}},
	{"http_write", "iii", "i", func(c *Call, stack []uint64) {
		x := c.exchange(stack[0])
		if x.body == nil {
			c.Refuse("it wrote to an HTTP request that has no body, or whose body has ended")
		}
		stack[0] = 0
		if _, err := x.body.Write(c.Bytes(stack[1], stack[2])); err != nil {
			stack[0] = MinusOne
		}
	}},
	{"http_status", "i", "i", func(c *Call, stack []uint64) {
		x := c.awaitReply(stack[0])
		stack[0] = MinusOne
		if x.reply != nil {
			stack[0] = uint64(x.reply.StatusCode)
		}
	}},
	{"http_header", "iiiii", "i", func(c *Call, stack []uint64) {
		x := c.awaitReply(stack[0])
		name := c.Text("a header's name", maxRequestHeaders, stack[1], stack[2])
		stack[0] = MinusOne
		if x.reply != nil && x.reply.Header.Values(name) != nil {
			value := strings.Join(x.reply.Header.Values(name), ", ")
			copy(c.Bytes(stack[3], stack[4]), value)
			stack[0] = uint64(len(value))
		}
	}},
	{"http_read", "iii", "i", func(c *Call, stack []uint64) {
		x := c.awaitReply(stack[0])
		stack[0] = api.EncodeI32(x.read(c.Bytes(stack[1], stack[2])))
	}},
	{"http_error", "iii", "i", func(c *Call, stack []uint64) {
		var why string
		if x := c.awaitReply(stack[0]); x.err != nil {
			why = Printable(x.err.Error())
		}
		copy(c.Bytes(stack[1], stack[2]), why)
		stack[0] = uint64(len(why))
	}},
	{"http_close", "i", "", func(c *Call, stack []uint64) {
		c.exchange(stack[0]).close()
		c.exchanges[uint32(stack[0])-1] = nil
	}},
	{"sleep", "i", "", func(c *Call, stack []uint64) {
		sleep(time.Duration(uint32(stack[0]))*time.Millisecond, c.stopped)
	}},
})

// waiting has all the time that the imports take count against a call's timeout.
func waiting(imports []Import) []Import {
	for i, f := range imports {
		imports[i].fn = func(c *Call, stack []uint64) { c.timeout.wait(func() { f.fn(c, stack) }) }
	}
	return imports
}

// An exchange is one request and its reply. It lasts no longer than its call.
type exchange struct {
	// body is nil if there is none, or once it has ended.
	body   *io.PipeWriter
	cancel context.CancelFunc
	// done is closed once reply or err is set.
	done  chan struct{}
	reply *http.Response
	err   error
}

// request checks what the guest gave. Its messages quote no header's value and
// no URL, which may hold a secret.
func (c *Call) request(method, address, headers string) *http.Request {
	if !httpguts.ValidHeaderFieldName(method) || strings.EqualFold(method, http.MethodConnect) {
		c.Refuse("it cannot use the HTTP method %q", method)
	}
	u, err := url.Parse(address)
	if err != nil {
		c.Refuse("it gave a malformed URL")
	}
	if err := c.plugin.mayReach(u); err != nil {
		c.Refuse("%v", err)
	}
	header := http.Header{}
	for line := range strings.Lines(headers) {
		name, value, ok := strings.Cut(strings.TrimSuffix(line, "\n"), ":")
		if !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			c.Refuse(`it gave an HTTP header that is not a line of the form "Name: value"`)
		}
		if slices.Contains(hostHeaders, http.CanonicalHeaderKey(name)) {
			c.Refuse("it may not set the HTTP header %s", name)
		}
		header.Add(name, strings.TrimSpace(value))
	}
	if header.Get("User-Agent") == "" {
		header.Set("User-Agent", "searchd")
	}
	return &http.Request{Method: method, URL: u, Header: header}
}

// send starts an exchange. Stopping the guest cancels it, which ends every wait.
func (c *Call) send(request *http.Request) *exchange {
	ctx, cancel := context.WithCancel(context.Background())
	x := &exchange{cancel: cancel, done: make(chan struct{})}
	source, body := io.Pipe()
	if request.ContentLength != 0 {
		request.Body, x.body = source, body
	}
	client := http.Client{Transport: c.plugin.transport, CheckRedirect: c.plugin.checkRedirect}
	go func(stopped <-chan struct{}) {
		select {
		case <-stopped:
			cancel()
		case <-ctx.Done():
		}
		// End the body with an error, so that the server cannot take half of it for the whole.
		body.CloseWithError(context.Canceled)
	}(c.stopped)
	go func() {
		defer close(x.done)
		reply, err := client.Do(request.WithContext(ctx)) //nolint:bodyclose // exchange.close does.
		if withURL, ok := errors.AsType[*url.Error](err); ok {
			err = withURL.Err
		}
		if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
			err = fmt.Errorf("%w; to trust a private authority, set SEARCH_CA_FILE to its certificate", err)
		}
		x.err = err
		if err == nil {
			x.reply = reply
		}
		if err != nil || reply.StatusCode >= http.StatusMultipleChoices {
			source.CloseWithError(io.ErrClosedPipe)
		}
	}()
	return x
}

func (c *Call) exchange(handle uint64) *exchange {
	return c.exchanges[SlotOf(c, c.exchanges[:], "HTTP request", handle)]
}

// awaitReply ends the request's body, and waits for the head of the reply.
func (c *Call) awaitReply(handle uint64) *exchange {
	x := c.exchange(handle)
	if x.body != nil {
		x.body.CloseWithError(nil)
		x.body = nil
	}
	<-x.done
	select {
	case <-c.stopped:
		panic(ErrStopped)
	default:
	}
	if _, denied := errors.AsType[deniedError](x.err); denied {
		c.Refuse("%v", x.err)
	}
	return x
}

// read returns a count of bytes, 0 at the end, or -1.
func (x *exchange) read(p []byte) int32 {
	for x.err == nil {
		n, err := x.reply.Body.Read(p[:min(len(p), 1<<30)])
		if err != nil && !errors.Is(err, io.EOF) {
			x.err = err
		}
		if n > 0 || len(p) == 0 || errors.Is(err, io.EOF) {
			return int32(n)
		}
	}
	return -1
}

func (x *exchange) close() {
	x.cancel()
	<-x.done
	if x.reply != nil {
		_ = x.reply.Body.Close()
	}
}

// closeExchanges abandons the requests that a call left open.
func (c *Call) closeExchanges() {
	for slot, x := range c.exchanges {
		if x != nil {
			x.close()
			c.exchanges[slot] = nil
		}
	}
}
