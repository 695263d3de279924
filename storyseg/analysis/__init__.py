"""From a program to its sentences, times and terms."""
