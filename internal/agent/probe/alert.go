package probe

import (
	"context"
	"math"
	"strconv"

	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/secret"
)

// Alert asks the probe of an alert that has one. No answer is no alert: health checks tell of a process that does not answer.
func Alert(ctx context.Context, alert render.Alert, secrets secret.Values) (value float64, fires bool) {
	groups, err := Find(ctx, *alert.Probe, secrets)
	if err != nil || len(groups) < 2 {
		return 0, err == nil
	}
	value, err = strconv.ParseFloat(groups[1], 64)
	return value, err == nil && value > alert.Above && !math.IsInf(value, 0) // JSON has no infinity
}
