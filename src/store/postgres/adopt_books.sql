-- Gives the tables of books the owner, the grants and the publications that the table of series has.
DO $$
DECLARE
    tables CONSTANT text := 'profit_books, profit_executions, profit_hours';
    series CONSTANT regclass := 'profit_series';
    item record;
BEGIN
    FOR item IN
        SELECT name, relowner::regrole AS owner FROM pg_class, unnest(string_to_array(tables, ', ')) AS name
        WHERE oid = series
    LOOP
        EXECUTE format('ALTER TABLE %s OWNER TO %s', item.name, item.owner);
    END LOOP;

    FOR item IN
        SELECT privilege_type, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS grantee,
            CASE WHEN is_grantable THEN 'WITH GRANT OPTION' ELSE '' END AS option
        FROM pg_class, aclexplode(relacl) WHERE oid = series
    LOOP
        EXECUTE format('GRANT %s ON %s TO %s %s', item.privilege_type, tables, item.grantee, item.option);
    END LOOP;

    FOR item IN
        SELECT pubname FROM pg_publication JOIN pg_publication_rel ON prpubid = pg_publication.oid
        WHERE prrelid = series AND pg_has_role(pubowner, 'USAGE')
    LOOP
        EXECUTE format('ALTER PUBLICATION %I ADD TABLE %s', item.pubname, tables);
    END LOOP;
END
$$;
