"""What a user does with a model or a pool. Each job asks a `Model` for `Answers`."""
