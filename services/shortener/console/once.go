package console

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/memo"
	"ginnel/pkg/platform/clock"
	"ginnel/services/shortener/web"
)

const (
	// answerLifetime is how long a form that is sent again gets its first answer.
	answerLifetime = 10 * time.Minute
	// maxAnswer bounds a stored answer, once it is compressed.
	maxAnswer = 256 << 10
	// A repeat waits answerPatience for the first answer, which covers a bulk change, and looks every answerPoll.
	answerPatience = 30 * time.Second
	answerPoll     = 100 * time.Millisecond
)

// formAnswer is what a form led to.
type formAnswer struct {
	Status int
	Header http.Header
	Body   []byte
}

// recorder keeps a copy of the body, whether or not the browser is still there to take it.
type recorder struct {
	gin.ResponseWriter
	body []byte
}

func (w *recorder) Write(data []byte) (int, error) {
	w.body = append(w.body, data...)
	return w.ResponseWriter.Write(data)
}

// sending is a form from one drawing of a page, with one content. A double click sends the same one twice.
type sending struct {
	claim, answer memo.Name
	// sealer has a key that only the form gives, since an answer may show a secret and the store has backups.
	sealer sealer
}

func (r *request) sending() (sending, error) {
	form := r.here().String() + "\n" + r.posted.Encode()
	sealer, err := newSealer([]SessionKey{SessionKey("answer\n" + form)})
	return sending{memo.NewName("form", form), memo.NewName("answer", form), sealer}, err
}

// once responds to a form only the first time that any process gets it, and gives each repeat the same answer.
// A browser shows the answer to the last click, so it is the repeat that must tell what happened.
func (c *Console) once(r *request) {
	if r.refusal != nil || r.page.repeatable || r.posted.Get("once") == "" {
		c.respond(r)
		return
	}
	sent, err := r.sending()
	if err = cmp.Or(err, c.Access.LimitForms(r.ctx, web.ClientAddress(r.gin.Request))); err != nil {
		r.refuse(err)
		c.respond(r)
		return
	}
	// A second click cancels the first request, which must not leave its work half done.
	waiting := r.gin.Request.Context()
	r.gin.Request = r.gin.Request.WithContext(context.WithoutCancel(waiting))
	mine := []byte(rand.Text())
	first, err := c.addMemo(r, memo.Memo{Name: sent.claim, Body: mine, Lifetime: answerLifetime})
	switch {
	case err != nil:
		r.refuse(link.Wrap(link.ErrUnavailable, "the server can't store anything just now; send the form again in a moment", err))
	case bytes.Equal(first, mine):
		recorded := &recorder{ResponseWriter: r.gin.Writer}
		r.gin.Writer = recorded
		c.respond(r)
		if err := c.keepAnswer(r, sent, formAnswer{recorded.Status(), recorded.Header(), recorded.body}); err != nil {
			web.Note(r.gin, fmt.Errorf("keeping the answer to a form: %w", err))
		}
		return
	default:
		if err = c.repeatAnswer(waiting, r, sent); err == nil {
			return
		}
		r.refuse(link.Wrap(link.ErrUncertain, "this form was sent twice, and how the first ended isn't known; "+
			"see whether the change was made before you send it again", err))
	}
	c.respond(r)
}

func (c *Console) addMemo(r *request, memo memo.Memo) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.gin.Request.Context()), requestTimeout)
	defer cancel()
	return c.Memos.Add(ctx, memo)
}

func (c *Console) keepAnswer(r *request, sent sending, given formAnswer) error {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	if err := errors.Join(gob.NewEncoder(packer).Encode(given), packer.Close()); err != nil {
		return err
	}
	if packed.Len() > maxAnswer {
		return fmt.Errorf("it has %d bytes, over the limit of %d", packed.Len(), maxAnswer)
	}
	_, err := c.addMemo(r, memo.Memo{Name: sent.answer, Body: []byte(sent.sealer.seal(packed.Bytes())), Lifetime: answerLifetime})
	return err
}

func (c *Console) repeatAnswer(ctx context.Context, r *request, sent sending) error {
	ctx, cancel := context.WithTimeout(ctx, answerPatience)
	defer cancel()
	sealed, err := c.Memos.Get(ctx, sent.answer)
	for sealed == nil {
		if !clock.Sleep(ctx, answerPoll) {
			return errors.Join(ctx.Err(), err)
		}
		sealed, err = c.Memos.Get(ctx, sent.answer)
	}
	packed, _ := sent.sealer.open(string(sealed)) // What doesn't open is empty, and fails below.
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	var given formAnswer
	if err := gob.NewDecoder(unpacker).Decode(&given); err != nil {
		return err
	}
	maps.Copy(r.gin.Writer.Header(), given.Header)
	r.gin.Status(given.Status)
	_, _ = r.gin.Writer.Write(given.Body) // It fails only if this browser has left too.
	return nil
}
