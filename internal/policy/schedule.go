package policy

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/textfile"
)

const minutesADay = 24 * 60

type window struct {
	// Days is a list or one line of text.
	Days     textfile.Value  `json:"days"`
	From     *clockTime      `json:"from"`
	To       *clockTime      `json:"to"`
	TimeZone *model.TimeZone `json:"timeZone"`
}

// clockTime is minutes after midnight.
type clockTime int

var hoursAndMinutes = regexp.MustCompile(`^(?:([01]?\d|2[0-3]):([0-5]\d)|(24):00)$`)

func (c *clockTime) UnmarshalText(text []byte) error {
	m := hoursAndMinutes.FindStringSubmatch(string(text))
	if m == nil {
		return errors.New("a time of day is from 00:00 to 24:00, such as 08:30")
	}
	// The pattern allows only digits, and absent minutes read as 0.
	hours, _ := strconv.Atoi(m[1] + m[3])
	minutes, _ := strconv.Atoi(m[2])
	*c = clockTime(hours*60 + minutes)
	return nil
}

// schedule checks the `during` field of the entry at owner.
func (f *file) schedule(windows []window, owner textfile.Value) (model.Schedule, error) {
	if windows != nil && len(windows) == 0 {
		return nil, owner.At("during").Errorf("an empty `during` could mean always or never; list a window, or leave it out for always")
	}
	if len(windows) > maxWindows {
		return nil, owner.At("during").Errorf("`during` has more than %d windows", maxWindows)
	}
	var schedule model.Schedule
	for i, w := range windows {
		out := model.Window{To: minutesADay, Zone: *cmp.Or(w.TimeZone, &f.TimeZone)}
		switch at := owner.At("during", i); {
		case w.From == nil && w.To == nil && w.Days.Absent():
			return nil, at.Errorf("a window needs `days`, or `from` and `to`, or all three")
		case (w.From == nil) != (w.To == nil):
			return nil, at.Errorf("a window needs both `from` and `to`, or neither for the whole day")
		case w.From == nil:
		case *w.From == *w.To || *w.From == minutesADay:
			return nil, at.At("from").Errorf("`from` must be before 24:00 and differ from `to`; leave both out for the whole day")
		default:
			out.From, out.To = int(*w.From), int(*w.To)
		}
		var err error
		if out.Days, err = weekdays(w.Days); err != nil {
			return nil, err
		}
		schedule = append(schedule, out)
	}
	return schedule, nil
}

// weekdays reads days and ranges of days, such as "Mon-Fri, Sun". Without any, it is every day.
func weekdays(days textfile.Value) ([]time.Weekday, error) {
	var all []time.Weekday
	if days.Absent() {
		return daysFrom(time.Sunday, time.Saturday), nil
	}
	items := days.Items()
	if len(items) == 0 {
		items = []textfile.Value{days}
	}
	for _, item := range items {
		for part := range strings.SplitSeq(item.Text(), ",") {
			from, to, isRange := strings.Cut(strings.ReplaceAll(part, "–", "-"), "-")
			if !isRange {
				to = from
			}
			first, firstKnown := weekday(from)
			last, lastKnown := weekday(to)
			if !firstKnown || !lastKnown {
				return nil, item.Errorf("%q is not a day or a range of days; write it like Sat or Mon-Fri", strings.TrimSpace(part))
			}
			all = append(all, daysFrom(first, last)...)
		}
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

// weekday reads a day's English name, or its first three letters or more.
func weekday(name string) (time.Weekday, bool) {
	name = strings.ToLower(strings.TrimSpace(name))
	for day := time.Sunday; day <= time.Saturday; day++ {
		if len(name) >= 3 && strings.HasPrefix(strings.ToLower(day.String()), name) {
			return day, true
		}
	}
	return 0, false
}

func daysFrom(first, last time.Weekday) []time.Weekday {
	days := []time.Weekday{first}
	for day := first; day != last; {
		day = (day + 1) % 7
		days = append(days, day)
	}
	return days
}
