"""Asking servers what they have, and remembering what they said or refused."""
