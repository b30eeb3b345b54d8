"""The search behind a redesign: settings proposed by a surrogate, raced on the instances that tell the most."""
