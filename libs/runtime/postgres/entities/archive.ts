import { Column, Entity, Index, PrimaryColumn } from 'typeorm';
import { bigint, keyText } from './columns';

@Entity('archived_apps')
@Index('archived_apps_by_user', ['user', 'seq'])
@Index('archived_apps_by_seq', ['seq'])
export class ArchivedAppEntity {
  @PrimaryColumn(keyText) id!: string;
  @Column({ ...keyText, name: 'user_name' }) user!: string;
  @Column(bigint) seq!: number;
  @Column('text') fingerprint!: string;
  @Column('text') body!: string;
}

/** One row holds a run of one user's containers, as a JSON array. */
@Entity('archived_containers')
@Index('archived_containers_by_app', ['apps'], { type: 'gin' })
export class ContainerRunEntity {
  @PrimaryColumn({ ...keyText, name: 'user_name' }) user!: string;
  @Column({ ...bigint, name: 'first_seq' }) firstSeq!: number;
  @PrimaryColumn({ ...bigint, name: 'last_seq' }) lastSeq!: number;
  @Column({ ...keyText, array: true, select: false }) apps?: string[];
  @Column('text') body!: string;
}
