"""Understands what is said about timers, alarms, reminders, and actions for later."""
