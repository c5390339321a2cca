package demo

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
)

const (
	typeJSON = "application/json; charset=utf-8"
	typeHTML = "text/html; charset=utf-8"
)

// reply is an answer that has not been sent, so a fault can still alter it.
type reply struct {
	status      int
	contentType string
	body        []byte
	hang        bool

	// With idKey set, the body is the array of records.
	records []*record
	idKey   string
}

func answer(v any) reply { return rawAnswer(encode(v)) }

func rawAnswer(body []byte) reply {
	return reply{status: http.StatusOK, contentType: typeJSON, body: body}
}

func listing(records []*record, idKey string) reply {
	return reply{status: http.StatusOK, contentType: typeJSON, records: records, idKey: idKey}
}

func failure(status int, message string) reply {
	return reply{status: status, contentType: typeJSON, body: encode(object{"error": message})}
}

func badRequest(err error) reply { return failure(http.StatusBadRequest, err.Error()) }

func unauthorized() reply { return failure(http.StatusUnauthorized, "Unauthorized") }

func notFound() reply { return failure(http.StatusNotFound, "Not found") }

func serverError() reply {
	return failure(http.StatusInternalServerError, "Internal Server Error")
}

func forbidden() reply {
	body := object{"error": "You do not have permission to do that", "code": "Forbidden", "level": "warning"}
	return reply{status: http.StatusForbidden, contentType: typeJSON, body: encode(body)}
}

func errorPage(status int) reply {
	const page = "<!DOCTYPE html>\n<html lang=\"en\">\n<head><title>Error</title></head>\n<body><h1>%d</h1><pre>%s</pre></body>\n</html>\n"
	return reply{status: status, contentType: typeHTML, body: fmt.Appendf(nil, page, status, http.StatusText(status))}
}

func unrouted(header http.Header) reply {
	if strings.Contains(header.Get("Accept"), "application/json") {
		return notFound()
	}
	return errorPage(http.StatusNotFound)
}

// writeBody ignores write errors, which only mean that the client left.
func (r reply) writeBody(w io.Writer) {
	if r.idKey == "" {
		_, _ = w.Write(r.body)
		return
	}
	out := bufio.NewWriterSize(w, 64<<10)
	var item []byte
	_ = out.WriteByte('[')
	for i, rec := range r.records {
		if i > 0 {
			_ = out.WriteByte(',')
		}
		item = rec.appendJSON(item[:0], r.idKey)
		if _, err := out.Write(item); err != nil {
			return
		}
	}
	_ = out.WriteByte(']')
	_ = out.Flush()
}
