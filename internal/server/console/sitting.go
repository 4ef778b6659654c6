package console

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/rcabench/rcabench/internal/server/session"
	"github.com/rcabench/rcabench/schema"
)

// A sitting is the session of a game, which outlasts its resets.
type sitting struct {
	// These never change, so a roster may show them.
	ID      string
	Task    task
	Started schema.Time

	roster *roster[*sitting]
	game   game
	resets int
	// moves counts all that the player did, resets too, and last is the latest.
	moves int
	last  string
}

func (s *sitting) Done() bool { return s.game.Done() }

func (s *sitting) Close() error {
	s.roster.remove(s)
	return nil
}

var errStale = errors.New("the game has moved on")

// move plays what a form sent. A form names the turn that it was drawn for, so that
// a second tab, or a retry after a lost reply, cannot spend a second step.
func (s *sitting) move(ctx context.Context, form url.Values) error {
	sent := form.Encode()
	if form.Has("turn") && form.Get("turn") != strconv.Itoa(s.moves) {
		if sent == s.last {
			return nil
		}
		return errStale
	}
	switch {
	case form.Has("reset"):
		fresh, err := s.game.anew()
		if err != nil {
			return err
		}
		s.game = fresh
		s.resets++
	case s.game.Done():
		return refuse(http.StatusConflict, "this game is over: reload the page to see how it went, or to play again")
	default:
		if err := s.game.move(ctx, form); err != nil {
			return err
		}
	}
	s.moves, s.last = s.moves+1, sent
	return nil
}

func (c *console) startGame(r *http.Request) (Page, error) {
	t, err := c.taskOf(r.Form)
	if err != nil {
		return Page{}, err
	}
	s := &sitting{ID: session.NewID(), Task: t, Started: schema.TimeOf(time.Now()), roster: &c.games}
	if err := c.sessions.Room(s.ID); err != nil {
		return Page{}, err
	}
	if t.Mode == schema.Diagnose {
		s.game, err = c.newDiagnosis(t)
	} else {
		s.game, err = c.newLive(r.Context(), t)
	}
	if err != nil {
		return Page{}, err
	}
	if err := c.sessions.Put(s.ID, s); err != nil {
		return Page{}, err
	}
	c.games.add(s)
	return Page{location: "/play/" + s.ID}, nil
}

func (c *console) showGame(r *http.Request) (p Page, err error) {
	err = session.Use(c.sessions, r.PathValue("id"), func(s *sitting) error {
		p = s.game.page(address{r.URL})
		p.Turn, p.Resets = s.moves, s.resets
		p.Stale = r.Form.Get("stale") == strconv.Itoa(s.moves)
		return nil
	})
	return p, err
}

func (c *console) playGame(r *http.Request) (p Page, err error) {
	err = session.Use(c.sessions, r.PathValue("id"), func(s *sitting) error {
		p.location = "/play/" + s.ID
		err := s.move(r.Context(), r.PostForm)
		if errors.Is(err, errStale) {
			p.location += "?stale=" + strconv.Itoa(s.moves)
			return nil
		}
		return err
	})
	return p, err
}
