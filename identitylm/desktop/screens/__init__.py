"""The pages and dialogs. Each imports the library only inside its background work, or late."""
