"""What a topic tracker is fed: key terms, titles and topics."""
