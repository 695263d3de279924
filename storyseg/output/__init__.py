"""The tables, and exports of them."""
