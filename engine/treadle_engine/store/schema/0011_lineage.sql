-- So an owner is always older than its dependents, and ownership has no cycle.
CREATE TRIGGER an_owner_never_changes BEFORE UPDATE OF owner ON threads
BEGIN
    SELECT RAISE(ABORT, 'an owner never changes');
END;
