package format

import (
	"bytes"
	"encoding/base64"
	"io"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/mail"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"
)

const (
	// maxMIMEDepth is how deep the parts of a web archive are searched for its page.
	maxMIMEDepth = 4
	// maxHTMLTag bounds a tag's attributes, which the tokenizer keeps. It has room for a picture.
	maxHTMLTag = 16 << 20
)

var (
	// mimeStart matches the headers of a web archive.
	mimeStart = regexp.MustCompile(`(?i)^(?:\x{feff})?\s*(?:[\w-]+:.*\n(?:[ \t].*\n)*){0,20}(?:MIME-Version|Content-Type):`)
	// otherMarkup matches RTF, and Word's documents in one XML file.
	otherMarkup = regexp.MustCompile(`^\s*(?:\{\\rtf|(?:<\?[^>]*>\s*)*<(?:pkg:package|w:wordDocument|w:document)\b)`)
	hiddenStyle = regexp.MustCompile(`(?i)display\s*:\s*none|mso-hide\s*:\s*all`)
)

// readWebArchive reads the page of an MHT file.
func (d *docx) readWebArchive(data []byte) error {
	message, err := mail.ReadMessage(bytes.NewReader(bytes.TrimLeft(data, "\ufeff \t\r\n")))
	if err != nil {
		return errPartDamaged
	}
	page, contentType := firstPage(message.Header, message.Body, 0)
	if page == nil {
		return errPartDamaged
	}
	if data, err = io.ReadAll(page); err != nil {
		return errPartDamaged
	}
	if strings.HasPrefix(strings.ToLower(contentType), "text/plain") {
		return d.readPage(data, contentType, ".txt")
	}
	return d.readPage(data, contentType, ".html")
}

// firstPage returns the first part that is HTML or plain text, or nil.
func firstPage(header mail.Header, body io.Reader, depth int) (page io.Reader, contentType string) {
	contentType = header.Get("Content-Type")
	mediaType, parameters, _ := mime.ParseMediaType(contentType) // What cannot be parsed is no page.
	if mediaType == "text/html" || mediaType == "text/plain" {
		switch strings.ToLower(header.Get("Content-Transfer-Encoding")) {
		case "base64":
			body = base64.NewDecoder(base64.StdEncoding, body)
		case "quoted-printable":
			body = quotedprintable.NewReader(body)
		}
		return body, contentType
	}
	if !strings.HasPrefix(mediaType, "multipart/") || depth == maxMIMEDepth {
		return nil, ""
	}
	for parts := multipart.NewReader(body, parameters["boundary"]); page == nil; {
		part, err := parts.NextRawPart()
		if err != nil {
			break
		}
		page, contentType = firstPage(mail.Header(part.Header), part, depth+1)
	}
	return page, contentType
}

// readPage reads HTML or plain text.
func (d *docx) readPage(data []byte, contentType, extension string) error {
	if encoding, _, isStated := charset.DetermineEncoding(data, contentType); isStated || !utf8.Valid(data) {
		var err error
		if data, err = encoding.NewDecoder().Bytes(data); err != nil {
			return errPartDamaged
		}
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	switch {
	case bytes.IndexByte(data, 0) >= 0 || otherMarkup.Match(data):
		return errPartKind
	case strings.Contains(extension, "htm") || extension != ".txt" && bytes.HasPrefix(bytes.TrimSpace(data), []byte("<")):
		return d.readHTML(data)
	}
	d.flow.write(string(data))
	return nil
}

// An htmlReader writes a page that is part of a docx.
type htmlReader struct {
	*flow
	level int
	inSup bool
	// unseen is the name of the element that is being skipped, and open counts those of that name.
	unseen string
	open   int
}

func (d *docx) readHTML(data []byte) error {
	h, tokens := htmlReader{flow: d.flow}, html.NewTokenizer(cancellable{d.ctx, bytes.NewReader(data)})
	tokens.SetMaxBuf(maxHTMLTag)
	for d.flow.size() <= MaxDocument {
		switch kind := tokens.Next(); kind {
		case html.ErrorToken:
			h.endParagraph(h.level)
			if tokens.Err() != io.EOF {
				return errPartDamaged
			}
			return nil
		case html.TextToken:
			h.words(string(tokens.Text()))
		case html.StartTagToken, html.SelfClosingTagToken:
			h.start(tokens, kind == html.SelfClosingTagToken)
		case html.EndTagToken:
			name, _ := tokens.TagName()
			h.end(name)
		}
	}
	return errTooLarge
}

// words writes text with each run of white space as one space.
func (h *htmlReader) words(text string) {
	if h.open > 0 {
		return
	}
	text = singleLine("." + text + ".")
	text = text[1 : len(text)-1]
	switch {
	case h.inSup:
		h.writeRaised(text)
	case len(h.raised) == 0 && bytes.HasSuffix(h.text, []byte(" ")):
		h.write(strings.TrimPrefix(text, " "))
	default:
		h.write(text)
	}
}

func (h *htmlReader) start(tokens *html.Tokenizer, isEmpty bool) {
	name, hasAttributes := tokens.TagName()
	// A paragraph or an item need not be closed before the next.
	if string(name) == h.unseen && (h.unseen == "p" || h.unseen == "li") {
		h.open = 0
	}
	if h.open > 0 {
		if string(name) == h.unseen && !isEmpty {
			h.open++
		}
		return
	}
	tag := atom.Lookup(name)
	isHidden, alt := slices.Contains(unseenTags, tag) || string(name) == "xml", ""
	for hasAttributes {
		var key, value []byte
		key, value, hasAttributes = tokens.TagAttr()
		isHidden = isHidden || string(key) == "hidden" || string(key) == "style" && hiddenStyle.Match(value)
		if string(key) == "alt" {
			alt = string(value)
		}
	}
	switch {
	case !isHidden:
		h.aside(alt)
		h.edge(tag, true)
	case !isEmpty && !slices.Contains(emptyTags, tag):
		h.unseen, h.open = string(name), 1
	}
}

func (h *htmlReader) end(name []byte) {
	if h.open == 0 {
		h.edge(atom.Lookup(name), false)
	} else if string(name) == h.unseen {
		h.open--
	}
}

var (
	unseenTags = []atom.Atom{atom.Script, atom.Style, atom.Title, atom.Template, atom.Rt, atom.Rp}
	emptyTags  = []atom.Atom{atom.Img, atom.Br, atom.Hr, atom.Input, atom.Meta, atom.Link, atom.Col}
)

// edge writes what the start or the end of an element means for the text.
func (h *htmlReader) edge(tag atom.Atom, isStart bool) {
	switch tag {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		h.endParagraph(h.level)
		h.level = 0
		if isStart {
			h.level = int(tag.String()[1] - '0')
		}
	case atom.P, atom.Div, atom.Li, atom.Dt, atom.Dd, atom.Tr, atom.Table, atom.Caption, atom.Ul, atom.Ol, atom.Pre, atom.Blockquote,
		atom.Hr, atom.Section, atom.Article, atom.Header, atom.Footer, atom.Aside, atom.Figcaption, atom.Address, atom.Center, atom.Summary:
		h.endParagraph(h.level)
		h.level, h.inSup = 0, false
	case atom.Br:
		h.write("\n")
	case atom.Td, atom.Th, atom.Img, atom.Option, atom.Label, atom.Button:
		h.separate()
	case atom.Sup:
		h.inSup = isStart
	}
}
