package report

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The reasons of a Stall that more than one resource has.
const (
	ReasonInvalidSpec  = "InvalidSpec"
	ReasonNameConflict = "NameConflict"
)

// Stall is an error that only a person can mend, in the words of a condition.
type Stall struct{ Reason, Message string }

func (s *Stall) Error() string { return s.Message }

// Stalled returns a Stall.
func Stalled(reason, format string, args ...any) error {
	return &Stall{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Invalid returns the Stall of a mistake in a spec.
func Invalid(format string, args ...any) error { return Stalled(ReasonInvalidSpec, format, args...) }

// Condition returns a condition whose message is not too long.
func Condition(kind string, holds bool, reason, message string) metav1.Condition {
	status := metav1.ConditionFalse
	if holds {
		status = metav1.ConditionTrue
	}
	return metav1.Condition{Type: kind, Status: status, Reason: reason, Message: Brief(message)}
}
